/* Folded stacks: `root;…;leaf VALUE`, as flame graph tools and `--format folded` write them. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

/* The values of --unit, and NULL after the last. */
const char *import_folded_unit_name(size_t index);

bool import_folded_recognise(struct span head);

/* Gives the profile `stacks`, with one metric that is named for the unit. */
struct recording *import_folded(struct input *input, const struct import_options *options,
                                GError **error);
