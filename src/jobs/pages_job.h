/* Chooses processes, reads their pages, and perhaps saves the recording. */
#pragma once

#include <stdbool.h>

#include "base/progress.h"
#include "machine/machine.h"
#include "profile/recording.h"

struct pages_job {
    struct machine *machine;
    const GPtrArray *words; /* pids and names; with none, the whole machine */
    bool tree;
    const char *by;             /* NULL for process,file */
    const char *const *metrics; /* those that will be looked at, then NULL; or NULL for all */
    bool by_image;              /* a view is going to choose among the processes */
    const char *path;           /* where to save it, with all metrics; or NULL */
    struct progress *progress;
};

struct recording *pages_job_run(const struct pages_job *job, GError **error);
