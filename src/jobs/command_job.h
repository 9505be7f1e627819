/* Runs a command under a recorder, and saves the recording. */
#pragma once

#include <stdbool.h>

#include "base/progress.h"
#include "jobs/job.h"

struct command_job {
    char **command;
    const char *path; /* NULL for proclens.<program>.<pid>.lens */
    bool wait_for_all;
    bool quiet;                     /* the command's stdout and stderr go to /dev/null */
    void (*warn)(const char *text); /* told before the command starts; may be NULL */
    struct progress *progress;      /* used only once the command has ended */
};

/* The result has a recording, with the wait status, if the command ran. */
typedef gboolean command_recorder(const struct command_job *job, struct job_result *result,
                                  GError **error);

command_recorder heap_job_run, files_job_run;
