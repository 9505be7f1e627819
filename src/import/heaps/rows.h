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

/* Live blocks, packed as they come, and added up for each stack. */
struct heap_blocks;

struct heap_block {
    uint64_t start;
    int64_t size, resident;
    uint32_t flags;
    uint32_t stack; /* a number that the caller gives out densely */
};

struct heap_blocks *heap_blocks_new(void);
void heap_blocks_free(struct heap_blocks *blocks);
DEFINE_OWNED(heap_blocks)

void heap_blocks_add(struct heap_blocks *blocks, struct heap_block block);

/* Adds the block table, and the profiles `heap` and `mmap`. `leaves` goes by the stacks' numbers.
 */
void heap_blocks_store(struct heap_blocks *blocks, unsigned figures,
                       const struct heap_target *target);
