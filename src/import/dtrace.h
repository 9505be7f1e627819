/* The log of the D script that Chromium's trace_inputs runs on macOS. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

/* `head` is the start of a text. */
bool import_dtrace_recognise(struct span head);
struct recording *import_dtrace(struct input *input, const struct import_options *options,
                                GError **error);
