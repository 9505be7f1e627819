/* The figures of a heap, by the nodes of a stack_tree, until they become a profile. */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

enum heap_figure {
    FIGURE_LIVE,
    FIGURE_LIVE_COUNT,
    FIGURE_ALLOCATED,
    FIGURE_ALLOCATIONS,
    FIGURE_RESIDENT,
    FIGURE_PEAK,
    FIGURE_COUNT,
};

struct heap_row {
    uint32_t node;
    int64_t figures[FIGURE_COUNT];
};

/* A recording with image 0, and without a start time. */
struct recording *heap_recording_new(const char *recorder);

GArray *heap_rows_new(void);

/* Where the rows of one snapshot go. `leaves` is from stack_tree_store. */
struct heap_target {
    struct recording *recording;
    uint32_t snapshot, tree;
    const uint32_t *leaves;
};

/* `figures` has a bit for each heap_figure that the format has. */
void heap_rows_store(const GArray *rows, const char *profile, unsigned figures,
                     const struct heap_target *target);
