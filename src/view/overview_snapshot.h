/* The parts of a snapshot's overview. `owners` is a view of the rss profile from sites_build. */
#pragma once

#include "view/output.h"
#include "view/overview_leaks.h"
#include "view/snapshot_summary.h"

/* Live against resident, and whether the heap is live data, holes or pages that malloc keeps. */
void verdict_print(struct output *output, const struct view *owners, struct heap_figures heap);

/* The last of those. */
char *verdict_judge(const struct view *owners, struct heap_figures heap);

/* The owners that grew, steady growth first. Adds the view_frame of each one shown to `shown`. */
/* `leaks` may be NULL. */
void growth_print(struct output *output, const struct view *owners,
                  const struct leak_summary *leaks, GPtrArray *shown);
