/* What many processes are and use, at one moment: the rows of the process table. */
#pragma once

#include "machine/process.h"

/* Sizes are in bytes. What this user may not read is METRIC_UNKNOWN. */
struct process_summary {
    int pid;
    struct process_stat stat;
    int64_t user_id;
    char *user, *command;  /* the latter is the arguments with spaces between them, or "" */
    int64_t cpu_time, age; /* nanoseconds */
    int64_t vm, rss, pss, uss, swap, page_tables;
};

enum survey_depth {
    SURVEY_COUNTERS, /* the kernel's running counts, which leave pss and uss unknown */
    SURVEY_PAGES,    /* the kernel walks the page tables, which takes time for each resident page */
};

/*
 * An array of struct process_summary that owns their strings, in the order of `pids`, and without
 * the processes that are gone. NULL means all. It uses all cores. All figures of one row are of one
 * process.
 */
GArray *processes_survey(struct machine *machine, const GArray *pids, enum survey_depth depth);

/* The figures alone, of the process at `process_fd`: no pid and no strings. False if it is gone. */
bool process_measure(int process_fd, struct process_summary *summary);
