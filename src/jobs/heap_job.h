/* Runs a command under the heap profiler, and saves the recording. */
#pragma once

#include <stdbool.h>

#include "base/progress.h"
#include "jobs/job.h"

struct heap_job {
    char **command;
    const char *path; /* NULL for proclens.<program>.<pid>.lens */
    bool wait_for_all;
    void (*warn)(const char *text); /* told before the command starts; may be NULL */
    struct progress *progress;      /* used only once the command has ended */
};

/* The result has a recording, with the wait status, if the command ran. */
gboolean heap_job_run(const struct heap_job *job, struct job_result *result, GError **error);
