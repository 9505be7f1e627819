/* The ranges never overlap, and form a treap whose priorities are hashes of their indexes. */
#include "target/heap/ranges.h"

#include "target/heap/sites.h"

static uint32_t root, first_free, tickets;

static struct heap_range *range_at(uint32_t index)
{
    return table_at(HEAP_RANGES, index);
}

static uint32_t priority(uint32_t index)
{
    return scramble((uint64_t)scramble(index) * index);
}

/* The lowest range that ends after `address`, or 0. */
static uint32_t first_after(uintptr_t address)
{
    uint32_t found = 0;
    for (uint32_t index = root; index;) {
        bool before = range_at(index)->end <= address;
        found = before ? found : index;
        index = range_at(index)->children[before];
    }
    return found;
}

/* The link that holds a range, or the one where it belongs. */
static uint32_t *link_for(uint32_t index, bool present)
{
    uint32_t *link = &root;
    while (present ? *link != index : *link && priority(*link) > priority(index))
        link = &range_at(*link)->children[range_at(*link)->start < range_at(index)->start];
    return link;
}

static void charge(uint32_t site, int64_t bytes)
{
    if (!site)
        return;
    site_at(site)->live += bytes;
    site_at(site)->live_count += bytes > 0 ? 1 : -1;
}

static void insert(uintptr_t start, uintptr_t end, uint32_t site, uint32_t ticket)
{
    uint32_t index = first_free ? first_free : table_add(HEAP_RANGES);
    if (!index) {
        state_count_lost();
        return;
    }
    struct heap_range *range = range_at(index);
    first_free = range->children[0];
    *range = (struct heap_range){.start = start, .site = site, .ticket = ticket};
    publish(range->end, end);
    charge(site, (int64_t)(end - start));

    uint32_t *link = link_for(index, false), rest = *link;
    uint32_t *sides[2] = {&range->children[0], &range->children[1]};
    *link = index;
    while (rest) {
        bool higher = range_at(rest)->start > start;
        *sides[higher] = rest;
        sides[higher] = &range_at(rest)->children[!higher];
        rest = *sides[higher];
    }
    *sides[0] = *sides[1] = 0;
}

static void erase(uint32_t index)
{
    struct heap_range *range = range_at(index);
    uint32_t *link = link_for(index, true);
    uint32_t sides[2] = {range->children[0], range->children[1]};
    while (sides[0] && sides[1]) {
        bool higher = priority(sides[1]) > priority(sides[0]);
        *link = sides[higher];
        link = &range_at(sides[higher])->children[!higher];
        sides[higher] = *link;
    }
    *link = sides[0] | sides[1];
    charge(range->site, -(int64_t)(range->end - range->start));
    *range = (struct heap_range){.children[0] = first_free};
    first_free = index;
}

uint32_t ranges_ticket(void)
{
    return acquire(tickets);
}

void ranges_remove(uintptr_t start, uintptr_t end, uint32_t ticket)
{
    LOCKED;
    uint32_t index;
    for (uintptr_t at = start; !tracking_stopped && at < end && (index = first_after(at));) {
        struct heap_range range = *range_at(index);
        at = range.end;
        /* Tickets wrap, so a newer one is one that lies between then and now. */
        if (range.start >= end || range.ticket - ticket - 1 < tickets - ticket)
            continue;
        erase(index);
        if (range.start < start)
            insert(range.start, start, range.site, range.ticket);
        if (range.end > end)
            insert(end, range.end, range.site, range.ticket);
    }
}

void ranges_add(uintptr_t start, uintptr_t end, uint32_t site, size_t old_size)
{
    LOCKED;
    if (tracking_stopped)
        return;
    ranges_remove(start, end, tickets);
    publish(tickets, tickets + 1);
    insert(start, end, site, tickets);
    if (site && end - start > old_size) {
        site_at(site)->allocated += (int64_t)(end - start - old_size);
        site_at(site)->allocations++;
    }
}

bool ranges_find_owner(uintptr_t address, uint32_t *site)
{
    LOCKED;
    uint32_t index = tracking_stopped ? 0 : first_after(address);
    if (!index || range_at(index)->start > address)
        return false;
    *site = range_at(index)->site;
    return true;
}
