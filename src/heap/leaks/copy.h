/* A forked copy of a process, which never runs, and dies with the thread of ours that made it. */
#pragma once

#include "heap/attach/target.h"

struct copy {
    int pid; /* 0 if there is none */
    int process_fd, memory_fd;
    uint64_t pid_for_parent;
    int parent_tid;
};

/* Borrows a halted thread. `pid_address` is that of `copy_pid` in the process's state. */
gboolean copy_make(struct copy *copy, const struct target *target, int tid, uint64_t pid_address,
                   GError **error);

/* What can wait until the process runs again. */
void copy_settle(struct copy *copy, const struct target *target);

/* Kills it, and stops a thread of the process once more, to reap it. */
void copy_end(struct copy *copy, const struct target *target);
