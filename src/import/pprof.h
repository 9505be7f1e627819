/* The protobuf profiles of pprof, as Go and `--format pprof` write them. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

bool import_pprof_recognise(struct span head);

/*
 * Gives one profile, with a metric for each sample type and the file's default first. Labels are
 * not kept. What is left of a damaged file is marked incomplete, if it still says what it counts.
 */
struct recording *import_pprof(struct input *input, const struct import_options *options,
                               GError **error);
