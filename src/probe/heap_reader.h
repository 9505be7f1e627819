/*
 * Reads a heap state, while its program runs or after its death. The program can write anything
 * into it, so this copies with pread, which no content can make fault. Any thread may call it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wire/heap_state.h"

/* The counters at the head of the state. */
struct heap_summary {
    int64_t peak, pool_peak;
    uint64_t marks_dropped;
    uint64_t lost_calls;
    int lost_errno;
    uint32_t gate;
    uint64_t inherited_break;
    uint64_t sample_bytes;
};

struct heap_summary heap_read_summary(int state_fd);

/* With entry 0. It is never more than the memory that the state really has could hold. */
uint32_t heap_read_count(int state_fd, enum heap_table table);

/* Where an entry is in the file, or 0 if it has no memory. */
uint64_t heap_entry_offset(int state_fd, enum heap_table table, uint32_t index);

/* Of a pool or a mark. It is empty if the index is bad. */
struct heap_name heap_read_name(int state_fd, uint32_t index);

/* Copies the first `count` entries. */
void heap_read_table(int state_fd, enum heap_table table, uint32_t count, void *entries);

/* Goes through entries `first` to `end` - 1, a batch at a time. Those without memory are zeros. */
struct heap_scan {
    int state_fd;
    enum heap_table table;
    uint32_t first, count, end; /* the batch is `count` entries from `first` */
    _Alignas(HEAP_LINE) char entries[HEAP_SEGMENT / 4];
};

void heap_scan_start(struct heap_scan *scan, int state_fd, enum heap_table table, uint32_t first,
                     uint32_t end);
/* The next batch, or NULL after the last. */
const void *heap_scan_next(struct heap_scan *scan);
