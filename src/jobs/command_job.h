/* Runs a command under a recorder, and saves the recording. */
#pragma once

#include <stdbool.h>

#include "jobs/job.h"
#include "profile/collector.h"

struct command_job {
    const struct collector_type *collector;
    const void *options;     /* the collector's own */
    struct machine *machine; /* NULL for this one */
    char **command;
    const char *path; /* NULL for proclens.<program>.<pid>.lens */
    bool wait_for_all;
    bool quiet;                     /* the command's stdout and stderr go to /dev/null */
    void (*warn)(const char *text); /* told before the command starts; may be NULL */
    struct progress *progress;      /* used only once the command has ended */
};

/* The result has a recording, if the command ran. Unless the job failed, that has the wait status.
 */
gboolean command_job_run(const struct command_job *job, struct job_result *result, GError **error);
