/* Records processes that are running already, and saves the recording. Any thread may run it. */
#pragma once

#include <stdbool.h>

#include "jobs/job.h"
#include "profile/collector.h"

struct attach_job {
    const struct collector_type *collector;
    const void *options;            /* the collector's own */
    const GPtrArray *words;         /* pids or names */
    bool tree;                      /* with the descendants that they have now */
    const char *path;               /* NULL for proclens.<program>.<pid>.lens */
    int64_t duration;               /* 0 for no limit */
    int cancel_fd;                  /* as for job_wait */
    void (*warn)(const char *text); /* told before the recording starts; may be NULL */
    struct progress *progress;
};

/* It ends, with success, after the duration, when it is cancelled, or when the processes are gone.
 */
gboolean attach_job_run(const struct attach_job *job, struct job_result *result, GError **error);
