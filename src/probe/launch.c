#include "probe/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void be_the_child(int link, char *const *command, char *const *environment,
                                   const struct inheritance *inheritance)
{
    char go;
    if (read(link, &go, 1) == 1) {
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
        execvpe(command[0], command, environment);
        int cause = errno;
        send(link, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(1);
}

bool launch_prepare(struct launch *launch, char *const *command, char *const *environment,
                    const struct inheritance *inheritance)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *launch = (struct launch){fork(), ends[0]};
    if (launch->pid == 0) {
        close(ends[0]);
        be_the_child(ends[1], command, environment, inheritance);
    }
    close(ends[1]);
    if (launch->pid < 0) {
        close(ends[0]);
        launch->link = -1;
    }
    return launch->pid > 0;
}

int launch_release(struct launch *launch)
{
    int cause = 0;
    send(launch->link, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(launch->link, &cause, sizeof cause)) > 0) {
        launch_call_off(launch);
        return cause;
    }
    close(launch->link);
    launch->link = -1;
    return 0;
}

void launch_call_off(struct launch *launch)
{
    if (launch->link < 0)
        return;
    close(launch->link);
    launch->link = -1;
    TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
}
