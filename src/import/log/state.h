/* What the parts of log/ share. */
#pragma once

#include "import/log/log.h"

/* Processes and directories are reference-counted boxes, which tasks share. */
struct process {
    struct log *log;
    int pid, wait_status;
    int64_t ended;
    bool is_followed, is_seen, is_ending;
};

enum certainty {
    DIRECTORY_KNOWN,
    DIRECTORY_ASSUMED,   /* it follows from a first directory that nobody gave */
    DIRECTORY_OF_ORPHAN, /* it follows from that of a parent that the log does not name */
};

struct directory {
    char *path; /* NULL if it is not known */
    enum certainty certainty;
};

struct task {
    struct process *process;
    struct directory *directory;
    struct descriptors *descriptors;
};

struct log {
    struct import_options options;
    struct recording *recording;
    struct classifier *classifier;
    GHashTable *tasks; /* by id */
    char *first_directory;
    enum certainty first_certainty;
    int64_t origin, time;
    int first_pid; /* of the first process that is followed */
    bool has_time, has_task, has_root, root_is_taken, has_assumed;
};

struct task *log_task(struct log *log, int id);
void task_free(void *task);
