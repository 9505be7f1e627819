/* A saved copy of /proc/PID/smaps, smaps_rollup or maps. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

/* `head` is the start of a text. */
bool import_smaps_recognise(struct span head);

/*
 * Gives the `maps` profile and a mapping table, whose page size is 0 if the text does not state it.
 * The recording's start time is 0, since the text has none. An error names the line.
 */
struct recording *import_smaps(struct input *input, const struct import_options *options,
                               GError **error);
