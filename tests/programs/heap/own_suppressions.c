/* Loses three blocks, and has a suppression for the first. */
#include <stdlib.h>

#ifndef RESULT
#define RESULT suppressions
#endif

const char *suppressions = "# known\nleak:lost_first\n";
void *volatile block;

const char *__lsan_default_suppressions(void)
{
    return RESULT;
}

#define LOSE(name, size)                                                                           \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        block = malloc(size);                                                                      \
        block = NULL;                                                                              \
    }
LOSE(lost_first, 100)
LOSE(lost_second, 200)
LOSE(lost_third, 300)

int main(void)
{
    lost_first();
    lost_second();
    lost_third();
}
