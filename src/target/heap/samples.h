/* The live blocks that sampling chose, and a filter that spares most frees the search for one. */
#pragma once

#include "target/heap/memory.h"

#define FILTER_BITS 16

/* 0 if every allocation is recorded, and until the image is tracked. */
extern uint64_t sample_rate;
/* How many watched addresses each entry has. One that reaches its limit stays there. */
extern uint8_t sample_filter[1 << FILTER_BITS];

/* Neighbours share a line, so the filter takes little of the cache. */
HOT uint8_t *filter_entry(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    return &sample_filter[(uint16_t)(address >> 4 ^ address >> (4 + FILTER_BITS))];
}

/* Whether a free needs nothing from us. */
HOT bool filter_passes(const void *pointer)
{
    return likely(sample_rate) && likely(!__atomic_load_n(filter_entry(pointer), __ATOMIC_RELAXED));
}

/* `change` is 1 or -1. */
void filter_watch(const void *pointer, int change);

/* False if there is no room. */
bool samples_put(struct heap_sample sample);
/* False if there is none at this address. */
bool samples_take(const void *pointer, struct heap_sample *sample);
