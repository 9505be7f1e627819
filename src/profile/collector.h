/* What a collector that watches a command offers to the job that runs the command. */
#pragma once

#include "base/progress.h"
#include "profile/recording.h"

struct sock_fprog;

/* Each collector's own struct starts with this. It says how the command is to be started. */
struct collector {
    char **environment;
    const struct sock_fprog *filter; /* a seccomp filter, whose tracer is our child; or NULL */
    int helper_pid;                  /* a child of ours that is none of the command's; or 0 */
};

struct collector_run {
    int pid;        /* of the command, which has not started yet */
    int64_t origin; /* the recording's start on the monotonic clock */
    /* The collector may call this now and then, on the thread that has the recording. */
    void (*save)(void *context);
    void *context;
};

struct collector_type {
    const char *name;
    /* It starts no thread yet. Notes that it adds are shown before the command starts. */
    struct collector *(*prepare)(struct recording *recording, char **command, GError **error);
    /* From here until `finish`, the recording belongs to the collector's threads. */
    gboolean (*start)(struct collector *collector, const struct collector_run *run, GError **error);
    /* Adds the rest, also of processes that still run. */
    void (*finish)(struct collector *collector, struct progress *progress);
    void (*free)(struct collector *collector);
};
