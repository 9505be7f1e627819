/* Live blocks, packed as they come, and added up for each stack. */
#pragma once

#include "import/heaps/rows.h"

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
