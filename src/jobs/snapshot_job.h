/* Takes a snapshot or a series of running processes, and saves after each. */
#pragma once

#include "base/progress.h"
#include "jobs/job.h"
#include "machine/machine.h"
#include "snapshot/series.h"

#define SNAPSHOT_NO_REMOTE_LEAKS                                                                   \
    "--leaks does not work with --host, since it reads all of a process's memory; run proclens "   \
    "on that machine"

struct snapshot_job {
    struct machine *machine; /* borrowed; NULL for this one */
    const GPtrArray *words;  /* pids or names */
    bool needs_only_notes;   /* of the result's recording */
    bool tree;               /* with their descendants, including those that start meanwhile */
    const char *path;        /* NULL for proclens.<program>.<pid>.lens */
    int64_t interval;
    int64_t count; /* 0 for no limit */
    int cancel_fd; /* as for job_wait; it counts between snapshots, never while a heap is held */
    struct series_options options;
    struct progress *progress;
};

/* A series also ends, with success, when the processes are gone, or it is cancelled. */
gboolean snapshot_job_run(const struct snapshot_job *job, struct job_result *result,
                          GError **error);
