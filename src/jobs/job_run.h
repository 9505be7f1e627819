/* The steps of one run of a collector, whether it watches a command or running processes. */
#pragma once

#include "profile/collector.h"
#include "recording/file.h"

struct job_run {
    const struct collector_type *type;
    struct collector *collector;
    struct recording *recording;
    struct recording_writer *writer;
    void (*warn)(const char *text); /* may be NULL */
    int64_t origin;
    gint may_save;
};

/* Tells the notes so far, and starts the collector. After a failure, that only has to be freed. */
gboolean job_run_start(struct job_run *run, const GArray *pids, GError **error);
/* Call it once the processes run: a command that cannot must not displace an older recording. */
void job_run_allow_saving(struct job_run *run);
void job_run_stop(struct job_run *run, struct progress *progress);
gboolean job_run_save(struct job_run *run, struct progress *progress, GError **error);
