/* Finds which of many address ranges holds an address. Ranges may nest and overlap. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint32_t item;      /* the caller's */
    uint32_t enclosing; /* 1 + the index of the nearest range before this one that ends later */
};

/* Starts as {0}. Add, then sort, then find. */
struct ranges {
    struct range *list;
    size_t count, capacity;
};

/* An empty range is left out. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t item);
/* Orders by start. Ranges with one start keep their order. */
void ranges_sort(struct ranges *ranges);
/* Of the ranges that hold `address`, the last in order; else NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
/* The next one that holds it, going backwards from `found`; else NULL. */
const struct range *ranges_find_earlier(const struct ranges *ranges, const struct range *found,
                                        uint64_t address);
void ranges_clear(struct ranges *ranges);
