/* What the commands that record with a collector share. */
#pragma once

#include "cli/options.h"
#include "profile/collector.h"

/* Checks the view options, records, shows the result, and returns the exit status. */
int recorder_run(const struct collector_type *collector, const void *options,
                 const struct arguments *arguments, GError **error);
