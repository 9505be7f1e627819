#include "machine/remote/files.h"

/* That is what opening a process gives once the link has dropped. */
static void test_no_process(void)
{
    struct mapping mapping = {.start = 1, .name = "/bin/sh"};
    g_assert_cmpint(remote_file_open(-1, &mapping), ==, -1);
    g_assert_cmpint(remote_file_open_head(-1, &mapping), ==, -1);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/remote_files/no_process", test_no_process);
    return g_test_run();
}
