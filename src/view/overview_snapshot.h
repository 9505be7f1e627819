/* The parts of a snapshot's overview. `owners` is a view of the rss profile from sites_build. */
#pragma once

#include "view/kinds.h"
#include "view/output.h"
#include "view/selection.h"

/* What the heap profile says of the moment shown. */
struct heap_figures {
    bool is_tracked;
    int64_t live, blocks, resident;
};

/* Live against resident, and whether the heap is live data, holes or pages that malloc keeps. */
void verdict_print(struct output *output, const struct view *owners, struct heap_figures heap);

/* The owners that grew, steady growth first. Adds the view_frame of each one shown to `shown`. */
void growth_print(struct output *output, const struct view *owners, GPtrArray *shown);
