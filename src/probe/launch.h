/* Starts a command in two steps, so that its pid is known while it can still be called off. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct launch {
    pid_t pid;
    int link; /* to the child, until it is released or called off; then -1 */
};

/* What the command is to start with, where ours will differ by then. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
    /* Or NULL. With a stdin, stdout and stderr of its own, it starts afresh in a new session. */
    const int *streams;
    bool quiet; /* stdout and stderr go to /dev/null */
    /* A seccomp filter, or NULL. With one, we and our other children may trace the child. */
    const struct sock_fprog *filter;
};

/* Forks a child that waits. False, with errno, on failure. */
bool launch_prepare(struct launch *launch, char *const *command, char *const *environment,
                    const struct inheritance *inheritance);

/* Whether a filter takes no_new_privs, under which setuid programs gain nothing. */
bool launch_filter_ignores_setuid(void);

/* Lets the child exec. Returns 0; or the errno of the exec, or minus that of the filter. */
int launch_release(struct launch *launch);

/* Ends a child that was never released. */
void launch_call_off(struct launch *launch);
