/*
 * The JSON index that Chromium's trace_inputs writes for `-l NAME`. Its logs lie beside it:
 * strace's in NAME.TRACE.PID, DTrace's in NAME.log, and ETW's in NAME.csv or NAME.json.
 */
#pragma once

#include "import/input.h"
#include "import/options.h"

/* `head` is the start of a text. */
bool import_trace_index_recognise(struct span head);

/*
 * Adds a recording for each trace. Nothing that the index says is opened as a path: a trace's name
 * only chooses among the regular files beside it.
 */
gboolean import_trace_index(struct input *input, const struct import_options *options,
                            GPtrArray *recordings, GError **error);
