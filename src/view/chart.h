/* Small charts made of block characters. */
#pragma once

#include "view/output.h"
#include "view/view.h"

/* A metric's total over time, all images together. Prints nothing if there is no such timeline. */
gboolean chart_timeline(struct output *output, const struct recording *recording,
                        const char *profile, const struct metric *metric, GError **error);

/* Values at the snapshots of a series, in order of time. */
void chart_series(struct output *output, const struct view_snapshot *snapshots,
                  const int64_t *values, size_t count, const struct metric *metric);

/* One block for each snapshot of a node's total, or for `width` of them. Returns the columns. */
size_t chart_sparkline(struct output *output, const struct view *view, uint32_t node, size_t width);

/* A bar from the left that is padded to `width` columns. */
void chart_bar(struct output *output, int64_t part, int64_t whole, size_t width);

/* The shares of calls and of bytes in each size class. `sizes` has both metrics, calls first. */
void chart_sizes(struct output *output, const struct view *sizes);
