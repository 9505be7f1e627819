/* What a collector that watches processes offers to the job that runs them, or attaches to them. */
#pragma once

#include <stdbool.h>

#include "base/progress.h"
#include "profile/recording.h"

struct sock_fprog;

/* Each collector's own struct starts with this. It says how the command is to be started. */
struct collector {
    char **environment;
    const struct sock_fprog *filter; /* a seccomp filter, whose tracer is our child; or NULL */
    int helper_pid;                  /* a child of ours that is none of the command's; or 0 */
};

struct collector_setup {
    char **command;          /* NULL if the processes are running already */
    const void *options;     /* of a type that the collector names; NULL if it has none */
    struct machine *machine; /* another one, if the collector `works_remotely`; else NULL */
};

struct collector_run {
    /* Of int, until `finish`: the running processes, or the command, which has not started yet. */
    const GArray *pids;
    int64_t origin; /* the recording's start on the monotonic clock */
    /* The collector may call this now and then, on the thread that has the recording. */
    void (*save)(void *context);
    void *context;
    void (*warn)(const char *text); /* shows a note that `start` adds; may be NULL */
};

struct collector_type {
    const char *name;
    bool works_remotely; /* with a command */
    /* It starts no thread yet. Notes that it adds are shown before the command starts. */
    struct collector *(*prepare)(struct recording *recording, const struct collector_setup *setup,
                                 GError **error);
    /* From here until `finish`, the recording belongs to the collector's threads. */
    gboolean (*start)(struct collector *collector, const struct collector_run *run, GError **error);
    /* Whether every process is gone. It is NULL in a collector that cannot attach. */
    bool (*is_over)(struct collector *collector);
    /* Adds the rest, also of processes that still run. */
    void (*finish)(struct collector *collector, struct progress *progress);
    void (*free)(struct collector *collector);
};
