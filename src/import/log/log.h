/*
 * What all logs of file calls share: the tasks with their directories and descriptors, the choice
 * of processes, and the count of damaged lines. It feeds the classifier.
 *
 * A task is a thread or a process. One that is named before any fork made it has no parent.
 */
#pragma once

#include "files/classifier.h"
#include "import/options.h"

enum {
    LOG_DIRECTORY = -100, /* as a descriptor: the task's own directory, like AT_FDCWD */
};

struct log_name {
    int descriptor;   /* where a relative path starts */
    const char *base; /* the descriptor's path, if the log gives it; else NULL */
    const char *path; /* "" means the descriptor's own file */
};

struct log;

/* The strings of `options` have to outlive the log. */
struct log *log_new(const struct import_options *options);
void log_free(struct log *log);
DEFINE_OWNED(log)

/* Nanoseconds from any origin, for all that follows. The first call marks the start. */
void log_set_time(struct log *log, int64_t time, bool is_since_1970);
/* Where the first process started, unless the options say. Only before the first task. */
void log_set_first_directory(struct log *log, const char *path);

bool log_has_task(const struct log *log, int id);
bool log_is_running(const struct log *log, int id);
bool log_follows(struct log *log, int id);
/* Notes that the log has a line of this task. */
void log_see(struct log *log, int id);

/* `flags` are those of clone. */
void log_fork(struct log *log, int id, int child_id, uint64_t flags);
/* For a log that shows all processes start. `parent` is left out if it is no task already. */
void log_start(struct log *log, int parent, int pid);
void log_unshare(struct log *log, int id, uint64_t flags);
/* `name` is NULL if the log does not give it. */
void log_exec(struct log *log, int id, const struct log_name *name, char *const *arguments);
/* The task's process is ending, though more of its lines may come. */
void log_ending(struct log *log, int id, int wait_status);
/* The task is gone. */
void log_exit(struct log *log, int id, int wait_status);

/* Fills in `base` and `path`. If the base cannot be known, it says so in a note, and fails. */
bool log_resolve(struct log *log, int id, const struct log_name *name, struct file_name *resolved);
/* Fills in the event's pid. */
void log_add(struct log *log, int id, struct file_event *event);

/* NULL for a directory that cannot be known. */
void log_change_directory(struct log *log, int id, const struct file_name *name);
struct descriptors *log_descriptors(struct log *log, int id);

/* Marks the result as incomplete, if the task is followed, or if `id` is 0. */
void log_doubt(struct log *log, int id, const char *cause);
void log_hint(struct log *log, const char *text);

/* Lines that could not be read. */
struct damage {
    size_t count;
    char *places; /* of the first few */
};

void damage_add(struct damage *damage, const char *file, size_t line);
/* Each of these clears `damage`. */
void damage_merge(struct damage *total, struct damage *damage);
void log_report_damage(struct log *log, struct damage *damage);
void log_report_output(struct log *log, struct damage *damage);

/* `shows_exits` says that a process which has not ended means a log that is cut short. */
struct recording *log_finish(struct log *log, bool shows_exits, GError **error);
