/*
 * How a heap state travels from the agent: its tables and its counters, without the slots of its
 * blocks. It is a series of runs. Each is a table, its first entry, a count of entries, and their
 * 64-bit words, all as numbers of wire/agent.h. A run lies in one segment, and leaves no gap.
 * No offset travels, so the receiver lays the copy out itself.
 */
#pragma once

#include <stddef.h>

#include "wire/heap_state.h"

/* In the place of a table: the state up to its journal, as one entry. */
#define HEAP_COPY_HEAD HEAP_TABLE_COUNT
#define HEAP_COPY_HEAD_SIZE offsetof(struct heap_state, journal)

/* Sets of tables. */
enum {
    HEAP_COPY_STACKS = 1 << HEAP_MODULES | 1 << HEAP_NAMES | 1 << HEAP_LOCATIONS | 1 << HEAP_NODES,
    HEAP_COPY_TOTALS = 1 << HEAP_SITES | 1 << HEAP_THREADS,
    HEAP_COPY_MARKS = 1 << HEAP_MARKS | 1 << HEAP_MARKED,
    HEAP_COPY_PLACES = 1 << HEAP_RANGES | 1 << HEAP_SAMPLES,
};
