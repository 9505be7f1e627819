/* Small charts made of block characters. */
#pragma once

#include "view/output.h"
#include "view/view.h"

/* A metric's total over time, all images together. Prints nothing if there is no such timeline. */
gboolean chart_timeline(struct output *output, const struct recording *recording,
                        const char *profile, const struct metric *metric, GError **error);

/* The shares of calls and of bytes in each size class. `sizes` has both metrics, calls first. */
void chart_sizes(struct output *output, const struct view *sizes);
