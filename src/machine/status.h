/* /proc/PID/status, which anyone may read of any process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the text lacks is METRIC_UNKNOWN, as the sizes are for a process without memory. */
struct process_status {
    int64_t pid;           /* of the process, even in a thread's folder */
    int64_t user;          /* the effective uid */
    int64_t vm, rss, swap; /* in bytes. Unlike that of smaps, `swap` leaves out shared memory */
    int64_t hugetlb, page_tables;
    int64_t parent_pid;
    int64_t own_tid; /* the thread's id in its own PID namespace */
    int64_t waits;   /* the thread's voluntary context switches */
};

/* False if it names no process. */
bool process_status_parse(const char *text, struct process_status *status);
bool process_read_status(int process_fd, struct process_status *status);
