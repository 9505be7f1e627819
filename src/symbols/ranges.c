#include "symbols/ranges.h"

#include <glib.h>

#define DIGIT_BITS 8
#define DIGIT_COUNT (1u << DIGIT_BITS)

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t item)
{
    if (start >= end)
        return;
    if (ranges->count == ranges->capacity) {
        ranges->capacity = MAX(8, 2 * ranges->capacity);
        ranges->list = g_renew(struct range, ranges->list, ranges->capacity);
    }
    ranges->list[ranges->count++] = (struct range){.start = start, .end = end, .item = item};
}

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
    uint32_t places[DIGIT_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].start >> shift) % DIGIT_COUNT + 1]++;
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].start >> shift) % DIGIT_COUNT]++] = from[i];
}

/* A radix sort: with qsort, ordering a large library's symbols is most of the cost of using it. */
static void sort_by_start(struct ranges *ranges)
{
    uint64_t differing_bits = 0;
    for (size_t i = 1; i < ranges->count; i++)
        differing_bits |= ranges->list[i].start ^ ranges->list[0].start;
    g_autofree struct range *spare = g_new(struct range, ranges->count);
    for (unsigned shift = 0; shift < 64 && differing_bits >> shift; shift += DIGIT_BITS) {
        struct range *unsorted = ranges->list;
        sort_by_digit(unsorted, spare, ranges->count, shift);
        ranges->list = spare;
        ranges->capacity = ranges->count;
        spare = unsorted;
    }
}

/* Among the first `count` ranges, 1 + the index of the last that ends after `address`; else 0. */
static uint32_t last_ending_after(const struct ranges *ranges, size_t count, uint64_t address)
{
    while (count && ranges->list[count - 1].end <= address)
        count = ranges->list[count - 1].enclosing;
    return (uint32_t)count;
}

void ranges_sort(struct ranges *ranges)
{
    sort_by_start(ranges);
    for (size_t i = 0; i < ranges->count; i++)
        ranges->list[i].enclosing = last_ending_after(ranges, i, ranges->list[i].end);
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->list[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? ranges_find_earlier(ranges, &ranges->list[low], address) : NULL;
}

const struct range *ranges_find_earlier(const struct ranges *ranges, const struct range *found,
                                        uint64_t address)
{
    uint32_t earlier = last_ending_after(ranges, (size_t)(found - ranges->list), address);
    return earlier ? &ranges->list[earlier - 1] : NULL;
}

void ranges_clear(struct ranges *ranges)
{
    g_free(ranges->list);
    *ranges = (struct ranges){0};
}
