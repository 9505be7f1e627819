/* The files of /proc/PID/task/TID that the sampler reads again and again. */
#pragma once

#include "machine/process.h"
#include "machine/status.h"

enum task_file {
    TASK_SCHEDSTAT,
    TASK_SYSCALL,
    TASK_STAT,
    TASK_FILE_COUNT,
};

/* An open file stays with its thread, even if the tid is used again. */
struct task_files {
    int process_fd; /* borrowed */
    int tid;
    int fds[TASK_FILE_COUNT];
};

struct task_files task_files_make(int process_fd, int tid);
void task_files_close(struct task_files *files);

/* Whether a new descriptor may stay open, and leave enough for everything else. */
bool descriptor_can_be_kept(int fd);

/*
 * The kernel adds to `running` at each tick and switch, and to `runnable` when the thread gets a
 * CPU. So they are exact for a thread that is blocked, and else lag.
 */
struct task_counters {
    int64_t running, runnable, turns;
};

/* False if the thread is gone. */
bool task_read_counters(struct task_files *files, struct task_counters *counters);
bool task_read_stat(struct task_files *files, struct process_stat *stat);
bool task_read_status(const struct task_files *files, struct process_status *status);

struct task_call {
    int64_t number; /* negative outside any call */
    uint64_t arguments[6];
    uint64_t sp, pc; /* 0 for a thread that is exiting, or one of the kernel's workers */
};

enum task_answer {
    TASK_BLOCKED,
    TASK_NOT_BLOCKED,
    TASK_REFUSED,
};

enum task_answer task_read_call(struct task_files *files, struct task_call *call);
