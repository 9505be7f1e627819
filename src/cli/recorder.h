/* What the commands that record share. */
#pragma once

#include "cli/showing.h"
#include "jobs/job.h"
#include "profile/collector.h"

/* Checks the view options, records, shows the result, and returns the exit status. */
int recorder_run(const struct collector_type *collector, const void *options,
                 const struct arguments *arguments, GError **error);

/*
 * Shows and frees the result of a job on running processes, and returns the exit status. `error` is
 * as the job left it: a recording that could not be saved is still shown.
 */
int recorder_present(struct showing *showing, struct job_result result, GError **error);
