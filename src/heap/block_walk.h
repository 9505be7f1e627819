/*
 * Goes through an image's live blocks by rising address, in constant memory. With a gate whose
 * journal runs, it gives them as they were when the gate was closed, while the program goes on.
 */
#pragma once

#include <stddef.h>

#include "probe/heap_gate.h"

struct live_block {
    uint64_t start, size;
    uint32_t site;
};

typedef void block_visitor(void *context, const struct live_block *blocks, size_t count);

/* `gate` may be one that was never closed, which is all zeros. */
void block_walk(int state_fd, struct heap_gate *gate, block_visitor *visit, void *context);
