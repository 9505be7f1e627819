/* usage: quiet_env NAME=VALUE... -- COMMAND...
 * Like env, but it allocates nothing, so the whole recording is the command's. */
#include "case.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--") == 0) {
            argv[i] = NULL;
            execvpe(argv[i + 1], argv + i + 1, argv + 1);
        }
    return 127;
}
