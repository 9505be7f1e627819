/*
 * files/ finds which files a command needs. This part turns what processes did to paths into the
 * file profiles and the process tree. A live recording feeds it, and so do other tools' logs.
 *
 * Events come in an order that respects cause and effect. Memory follows distinct paths and
 * processes, not events. Times are nanoseconds from the recording's start. Strings are untrusted,
 * and borrowed.
 */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"
#include "wire/file_action.h"

enum file_system {
    /* Paths are taken as they are written, and sizes are unknown. */
    FILE_SYSTEM_ABSENT,
    /* This machine's, at some time after the run. */
    FILE_SYSTEM_LATER,
    /*
     * This machine's, a moment after each event. Files may have come and gone since, but symbolic
     * links are as the event saw them: a call that makes, removes or replaces one, or renames a
     * directory, waits until all earlier events are classified. Each `base` is then the kernel's
     * own, with no link.
     */
    FILE_SYSTEM_LIVE,
};

struct file_name {
    const char *base; /* the absolute directory that a relative `path` starts from; else NULL */
    const char
        *path; /* as the program gave it; "" means `base` itself, which may then be any file */
    /* What was there just before the call, having followed a last link or not as the call does. */
    enum file_type type;
    int64_t size;    /* of a FILE_TYPE_REGULAR */
    bool is_no_link; /* the last component is known not to be a symbolic link */
};

struct file_event {
    int pid; /* of the process, never of a thread */
    enum file_action action;
    unsigned flags;
    int error; /* 0, or Linux's errno */
    struct file_name path, other;
};

struct file_exec {
    int pid;
    int64_t time;
    struct file_name path;  /* what was passed to exec */
    const char *executable; /* what runs in the end, as /proc/PID/exe has it; or NULL */
    char *const *arguments; /* or NULL; if live, as /proc/PID/cmdline has them */
    const char *directory;  /* or NULL */
};

struct classifier;

/* For FILE_SYSTEM_LIVE, call it before the command runs: a file that is older is unchanged. */
struct classifier *classifier_new(struct recording *recording, enum file_system file_system);
void classifier_free(struct classifier *classifier);
DEFINE_OWNED(classifier)

/* A new process, which runs its parent's program until it execs. The first has parent 0. */
void classifier_fork(struct classifier *classifier, int parent_pid, int pid, int64_t time,
                     const char *directory);
/* One that succeeded. Its interpreters and its loader are looked up here, where there are files. */
void classifier_exec(struct classifier *classifier, const struct file_exec *exec);
/* `wait_status` is as waitpid gives it, or -1. The pid may be used again afterwards. */
void classifier_exit(struct classifier *classifier, int pid, int64_t time, int wait_status);

/* A pid that is not known is taken for a new process without a parent. */
void classifier_add(struct classifier *classifier, const struct file_event *event);

/* Marks the recording as incomplete, because of one process; or with pid 0 of none in particular.
 */
void classifier_doubt(struct classifier *classifier, int pid, const char *cause);

/* Adds snapshot 0, the profiles and the table of accesses. Images and notes are added earlier. */
void classifier_finish(struct classifier *classifier, int64_t time);
