/* The parts of a snapshot's overview. `owners` is a view of the rss profile from sites_build. */
#pragma once

#include "view/output.h"
#include "view/overview_leaks.h"
#include "view/snapshot_summary.h"

/* Live against resident, and whether the heap is live data, holes or pages that malloc keeps. */
void verdict_print(struct output *output, const struct view *owners, struct heap_figures heap);

/* The last of those. */
char *verdict_judge(const struct view *owners, struct heap_figures heap);

/* Whether holes of this size are no more than malloc's headers and rounding. */
bool verdict_blames_headers(int64_t holes, struct heap_figures heap);

/* For a series that grew, a sentence on each cause: a leak, a cache, fragmentation and so on. */
GPtrArray *growth_explain(const struct snapshot_summary *summary, const struct leak_summary *leaks);

/* The owners of what workers have copied, if there are any. `shown` is as below. */
void copies_print(struct output *output, const struct view *owners, GPtrArray *shown);

/*
 * The owners that grew, steady growth first. Adds the view_frame of each one shown to `shown`.
 * `leaks` may be NULL.
 */
void growth_print(struct output *output, const struct view *owners,
                  const struct leak_summary *leaks, GPtrArray *shown);
