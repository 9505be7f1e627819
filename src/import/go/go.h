/* import/go/ reads Go's execution traces, of every release from 1.5 on, as profiles of waits. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

bool import_go_recognise(struct span head);
/* A trace that is cut short or damaged gives a recording that is marked incomplete. */
struct recording *import_go(struct input *input, const struct import_options *options,
                            GError **error);
