#include "target/heap/blocks.h"

struct region regions[REGION_BUCKETS];

/* The region with this number, or else the last of its chain. */
static struct region *search(uintptr_t number)
{
    struct region *region = &regions[number % REGION_BUCKETS];
    while (acquire(region->key) != number + 1 && acquire(region->next))
        region = region->next;
    return region;
}

static RARE struct heap_page *add_region(uintptr_t number)
{
    LOCKED;
    struct region *last = search(number);
    if (last->key == number + 1)
        return last->pages;
    heap_place pages = state_take(HEAP_SEGMENT, false);
    uint32_t index = pages ? table_add(HEAP_REGIONS) : 0;
    struct region *region = !index ? NULL : last->key ? private_take(sizeof *region) : last;
    if (!region)
        return NULL;
    struct heap_region *entry = table_at(HEAP_REGIONS, index);
    entry->number = number;
    publish(entry->pages, pages);
    region->pages = state_at(pages);
    publish(region->key, number + 1);
    if (region != last)
        publish(last->next, region);
    return region->pages;
}

__attribute__((noinline)) struct heap_page *region_pages(uintptr_t address, bool add)
{
    uintptr_t number = address >> HEAP_REGION_BITS;
    const struct region *region = search(number);
    if (acquire(region->key) == number + 1)
        return region->pages;
    return add ? add_region(number) : NULL;
}

__attribute__((noinline)) heap_place slots_add(struct slot_supply *supply, struct heap_page *page,
                                               enum heap_tier tier)
{
    struct heap_tier_shape shape = heap_tier_shapes[tier];
    uint32_t lines = (shape.slot_size << (HEAP_PAGE_BITS - shape.span_bits)) / HEAP_LINE;
    if (supply->end - supply->next < lines) {
        /* Many threads allocate little. */
        size_t size = supply->refills < 6 ? (size_t)4096 << supply->refills++ : HEAP_SEGMENT;
        heap_place place = state_take(size, true);
        if (!place)
            return 0;
        supply->next = place;
        supply->end = place + size / HEAP_LINE;
    }
    heap_place slots = claim(&page->slots[tier], supply->next);
    if (slots == supply->next)
        supply->next += lines;
    return slots;
}
