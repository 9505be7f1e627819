/* What the commands that run a program share. */
#pragma once

#include "cli/options.h"
#include "jobs/command_job.h"

/* Checks the view options, records, shows the result, and returns the exit status. */
int recorder_run(const char *name, command_recorder *recorder, const struct arguments *arguments,
                 GError **error);
