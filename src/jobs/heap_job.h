/* Runs a command under the heap profiler, and saves the recording. */
#pragma once

#include <stdbool.h>

#include "base/progress.h"
#include "profile/recording.h"

struct heap_job {
    char **command;
    const char *path; /* NULL for proclens.<program>.<pid>.lens */
    bool wait_for_all;
    void (*warn)(const char *text); /* told before the command starts; may be NULL */
    struct progress *progress;      /* used only once the command has ended */
};

/* The caller frees both fields, whether or not the job failed. */
struct job_result {
    struct recording *recording; /* NULL if the command never ran; else it has the wait status */
    char *path;
};

/* A failure with a recording in `result` means that the command ran, but saving failed. */
gboolean heap_job_run(const struct heap_job *job, struct job_result *result, GError **error);
