/*
 * The library's memory: the state that it shares with the recorder, and private memory. Both take
 * address space as they grow, so a program with a tight RLIMIT_AS, or one that calls mlockall, pays
 * only for what is used. Nothing ever moves. All of it starts as zero.
 */
#pragma once

#include "target/heap/system.h"
#include "wire/heap_state.h"

#define CHUNK_BITS 22
#define CHUNK_LINES (((size_t)1 << CHUNK_BITS) / HEAP_LINE)

/* Once it is set, only a thread that was busy before may use anything that memory_release unmaps.
 */
extern bool tracking_stopped;
extern struct heap_state *state;
extern char *state_chunks[HEAP_STATE_LARGEST >> CHUNK_BITS];
extern char *state_segments[HEAP_MOST_SEGMENTS][HEAP_TABLE_COUNT];

/* Maps the start of the state. The descriptor is not needed afterwards. */
bool state_open(int fd);

/* Up to a segment of bytes, or 0. `dense` says that all of them will soon be written. */
heap_place state_take(size_t size, bool dense);

/* Counts a call that could not be recorded. */
void state_count_lost(void);

HOT void *state_at(heap_place place)
{
    return state_chunks[place / CHUNK_LINES] + place % CHUNK_LINES * HEAP_LINE;
}

HOT uint32_t table_segment_of(enum heap_table table, uint32_t index)
{
    return index / (HEAP_SEGMENT / heap_entry_sizes[table]);
}

HOT void *table_at(enum heap_table table, uint32_t index)
{
    size_t size = heap_entry_sizes[table];
    return state_segments[table_segment_of(table, index)][table] + index * size % HEAP_SEGMENT;
}

/* Makes sure that an entry has memory. */
bool table_reach(enum heap_table table, uint32_t index);

/* The index of a new entry, or 0. A reader may see it before it is written. */
HOT uint32_t table_add(enum heap_table table)
{
    uint32_t index = __atomic_add_fetch(&state->last[table], 1, __ATOMIC_RELAXED);
    uint32_t segment = table_segment_of(table, index);
    if (likely(segment < HEAP_MOST_SEGMENTS && acquire(state_segments[segment][table])) ||
        table_reach(table, index))
        return index;
    __atomic_sub_fetch(&state->last[table], 1, __ATOMIC_RELAXED);
    return 0;
}

/* Memory that a forked child finds zeroed, on a line of its own; or NULL. */
void *private_take(size_t size);
/* The same, but memory_release leaves it. */
void *private_take_lasting(size_t size);

/* Tells readers that these addresses are ours. The caller holds the lock. */
void state_own(const void *start, size_t size);

size_t memory_mapped(void);
/* Unmaps all but the state's counters and what is lasting. Nothing can be taken afterwards. */
void memory_release(void);
/* Unmaps the rest too. No other thread may be in the library. */
void memory_release_all(void);
