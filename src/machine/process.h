/* The files of one process. */
#pragma once

#include "machine/machine.h"

/* A whole file of that folder, with a NUL after it; NULL, with errno, on failure. `size` may be
 * NULL. */
char *process_read(int process_fd, const char *name, size_t *size);

/* The same for a file of one of its threads. */
char *process_read_thread(int process_fd, int tid, const char *name);

/* A file of NUL-ended strings, such as cmdline or environ. Empty on failure. */
char **process_read_list(int process_fd, const char *name);

/* The target of a link such as exe; NULL on failure. */
char *process_read_link(int process_fd, const char *name);

struct process_stat {
    char name[64];
    char state;
    int parent_pid;
    bool is_kernel_thread;
    int64_t minor_faults, major_faults, threads;
    int64_t cpu_ticks;      /* user and system time of all its threads, dead ones included */
    int64_t children_ticks; /* the same, of the children that it has waited for */
    uint64_t start_ticks;
    int64_t vm; /* in bytes; 0 once the main thread has exited */
    /* Set by exec, in this order. If the process is not ours to read, they are 0 and 1. */
    uint64_t stack_start, code_start;
};

bool process_stat_parse(const char *text, struct process_stat *stat);
bool process_read_stat(int process_fd, struct process_stat *stat);

/* A process whose main thread has exited is in state Z too, but has other threads. */
static inline bool process_has_exited(const struct process_stat *stat)
{
    return (stat->state == 'Z' || stat->state == 'X') && stat->threads <= 1;
}

/* Both give an array of int, which is empty on failure: a folder's numbers, and the tids. */
GArray *process_list_numbers(int process_fd, const char *folder);
GArray *process_threads(int process_fd);

/* 0 if a file can be opened for reading; else the errno. */
int process_try_opening(int process_fd, const char *name);

/* The time since its machine's boot, in nanoseconds, when its stat was read ahead, or now. */
int64_t process_read_clock(int process_fd);

/* Adds the children of one of its threads to an array of int. */
void process_add_children(int process_fd, int tid, GArray *pids);

/*
 * For a process whose main thread has exited: /proc/TID of a thread that lives, or -1. Unlike
 * task/TID, that folder has all that /proc/PID has, map_files and task included.
 */
int process_open_living_thread(int process_fd);

/* "thread TID (NAME)". */
char *thread_describe(int tid, const char *name);
char *process_describe_thread(int process_fd, int tid);
