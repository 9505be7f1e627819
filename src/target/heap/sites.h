/*
 * The totals of each call stack. Blocks and leaves name a stack's first site, which only the first
 * thread writes. Every other thread counts in a copy of its own, so no line is shared.
 */
#pragma once

#include "target/heap/memory.h"

/* One thread's copies, by first site. Open addressing. */
struct site_copies {
    bool needed; /* false for the first thread */
    uint32_t mask, count;
    struct site_copy {
        uint32_t first, copy;
    } * entries;
};

HOT struct heap_site *site_at(uint32_t site)
{
    return table_at(HEAP_SITES, site);
}

HOT uint32_t site_add(uint32_t node, enum heap_leaf leaf)
{
    uint32_t site = table_add(HEAP_SITES);
    if (site) {
        site_at(site)->leaf = leaf;
        publish(site_at(site)->node, node);
    }
    return site;
}

bool site_copies_start(struct site_copies *copies);
struct heap_site *site_copies_add(struct site_copies *copies, uint32_t first);

/* Where this thread counts a stack; NULL if there is no room. */
HOT struct heap_site *site_own(struct site_copies *copies, uint32_t first)
{
    if (!copies->needed)
        return site_at(first);
    for (uint32_t i = scramble(first);; i++) {
        struct site_copy entry = copies->entries[i & copies->mask];
        if (likely(entry.first == first))
            return site_at(entry.copy);
        if (!entry.first)
            return site_copies_add(copies, first);
    }
}

/* A site learns of a new peak only at its next change, so a peak costs the same for any number. */
HOT void site_change_under(int64_t peak, struct heap_site *site, int64_t bytes, int64_t blocks)
{
    int64_t live = site->live;
    site->live_at_peak = site->peak_seen == peak ? site->live_at_peak : live;
    publish(site->peak_seen, peak);
    publish(site->live, live + bytes);
    site->live_count += blocks;
}

HOT void site_change(struct heap_site *site, int64_t bytes, int64_t blocks)
{
    site_change_under(acquire(state->level.peak), site, bytes, blocks);
}
