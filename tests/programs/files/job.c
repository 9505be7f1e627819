/* usage: job COMMAND...
 * Runs the command in a process group of its own, as a shell does, and says when it stops. The
 * kernel drops SIGTSTP in a group that has no parent elsewhere in its session. */
#include "steps.h"

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    pid_t job = fork();
    if (!job)
        CHECK(!setpgid(0, 0) && !execvp(argv[1], argv + 1));
    for (int status; waitpid(job, &status, WUNTRACED) == job;) {
        if (!WIFSTOPPED(status))
            return status != 0;
        dprintf(STDOUT_FILENO, "stopped\n");
    }
    return 1;
}
