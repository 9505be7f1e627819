/* Windows kernel traces of processes, threads and files. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

/* What `tracerpt -of CSV` writes. `head` is the start of a text. */
bool import_etw_recognise(struct span head);
struct recording *import_etw(struct input *input, const struct import_options *options,
                             GError **error);

/* The JSON array of shortened rows that Chromium's trace_inputs makes of that. */
bool import_etw_json_recognise(struct span head);
struct recording *import_etw_json(struct input *input, const struct import_options *options,
                                  GError **error);
