/*
 * Goes through an image's live blocks by rising address, in constant memory. With a gate whose
 * journal runs, it gives them as they were when the gate was closed, while the program goes on.
 */
#pragma once

#include "probe/block_changes.h"
#include "probe/heap_gate.h"

typedef void block_visitor(void *context, const struct live_block *blocks, size_t count);

struct block_walk;

/*
 * `gate` may be one that is never closed, which is all zeros. With more than `room` bytes of
 * changes ahead of the walk, the program waits for it. NULL if there is no memory.
 */
struct block_walk *block_walk_new(int state_fd, struct heap_gate *gate, size_t room);
void block_walk_free(struct block_walk *walk);

/* Once, after the journal has started. */
void block_walk_run(struct block_walk *walk, block_visitor *visit, void *context);

/* Drains the journal, for a visitor that has to wait. False if that leaves the program waiting. */
bool block_walk_keep_up(struct block_walk *walk);
