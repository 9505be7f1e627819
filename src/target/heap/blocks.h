/* The live blocks, by address. wire/heap_state.h describes the tiers. */
#pragma once

#include "target/heap/memory.h"
#include "target/heap/next.h"

struct block {
    uint32_t site; /* 0 for none */
    size_t size;
};

/* One thread's supply of memory for slots. */
struct slot_supply {
    heap_place next, end;
    uint32_t refills;
};

#define REGION_BUCKETS 4096

struct region {
    uintptr_t key; /* the region's number plus 1; written last */
    struct heap_page *pages;
    struct region *next;
};

extern struct region regions[REGION_BUCKETS];

struct heap_page *region_pages(uintptr_t address, bool add);
heap_place slots_add(struct slot_supply *supply, struct heap_page *page, enum heap_tier tier);

HOT struct heap_page *page_of(uintptr_t address, bool add)
{
    uintptr_t number = address >> HEAP_REGION_BITS;
    const struct region *region = &regions[number % REGION_BUCKETS];
    struct heap_page *pages =
        likely(acquire(region->key) == number + 1) ? region->pages : region_pages(address, add);
    return pages ? pages + address % (1 << HEAP_REGION_BITS) / (1 << HEAP_PAGE_BITS) : NULL;
}

HOT uint32_t page_offset(uintptr_t address)
{
    return address % (1 << HEAP_PAGE_BITS);
}

HOT void *slot_in(heap_place slots, enum heap_tier tier, uintptr_t address)
{
    struct heap_tier_shape shape = heap_tier_shapes[tier];
    return (char *)state_at(slots) +
           (size_t)(page_offset(address) >> shape.span_bits) * shape.slot_size;
}

HOT struct block small_block(heap_small_block slot)
{
    return (struct block){heap_small_site(slot), heap_small_size(slot)};
}

/* Swaps `block` with what the tier has at that address. */
HOT bool tier_store(struct slot_supply *supply, struct heap_page *page, enum heap_tier tier,
                    uintptr_t address, struct block *block)
{
    heap_place slots = acquire(page->slots[tier]);
    if (unlikely(!slots) && !(slots = slots_add(supply, page, tier)))
        return false;
    struct block fresh = *block;
    if (tier == HEAP_TIER_SMALL) {
        heap_small_block *slot = slot_in(slots, tier, address);
        *block = small_block(*slot);
        *slot = fresh.site << 9 | fresh.size << 2 | (address >> 3 & 3);
    } else if (tier == HEAP_TIER_LARGE) {
        struct heap_large_block *slot = slot_in(slots, tier, address);
        *block = (struct block){slot->site, slot->size};
        *slot = (struct heap_large_block){fresh.site, page_offset(address), fresh.size};
    } else {
        struct heap_block *slot = slot_in(slots, tier, address);
        *block = (struct block){slot->site, slot->size};
        *slot = (struct heap_block){fresh.site, page_offset(address), fresh.size};
    }
    return true;
}

/* Starts to fetch the slot that a block will mostly get, so that the stack walk hides the wait. */
HOT void blocks_expect(const struct heap_page *page, uintptr_t address, size_t size)
{
    if (page && size < 128)
        __builtin_prefetch(slot_in(page->slots[HEAP_TIER_SMALL], HEAP_TIER_SMALL, address), 1);
}

/*
 * Enters `block`, and leaves in it the one that had the slot: one that was freed in a way that we
 * do not see, and mostly none. False if there is no room.
 */
HOT bool blocks_put(struct slot_supply *supply, struct heap_page *page, uintptr_t address,
                    struct block *block)
{
    if (unlikely(!page))
        return false;
    if (block->size >= 1024)
        return tier_store(supply, page, HEAP_TIER_LARGE, address, block);
    if (block->size >= 128)
        return tier_store(supply, page, HEAP_TIER_MEDIUM, address, block);
    /* glibc's smallest chunk is 32 bytes. */
    if (likely((next.is_glibc_malloc || block->size >= 32) && block->site < HEAP_SMALL_SITES))
        return tier_store(supply, page, HEAP_TIER_SMALL, address, block);
    return tier_store(supply, page, HEAP_TIER_DENSE, address, block);
}

HOT bool tier_look_up(const struct heap_page *page, enum heap_tier tier, uintptr_t address,
                      struct block *block, bool remove)
{
    heap_place slots = acquire(page->slots[tier]);
    if (!slots)
        return false;
    /* The slot may be a neighbour's that another thread is writing, so it is read in one piece. */
    if (tier == HEAP_TIER_SMALL) {
        heap_small_block *slot = slot_in(slots, tier, address), found = acquire(*slot);
        if (!found || (found & 3) != (address >> 3 & 3))
            return false;
        *block = small_block(found);
        if (remove)
            *slot = 0;
    } else if (tier == HEAP_TIER_LARGE) {
        struct heap_large_block *slot = slot_in(slots, tier, address);
        uint64_t found = acquire(*(uint64_t *)slot);
        if (!(uint32_t)found || found >> 32 != page_offset(address))
            return false;
        *block = (struct block){(uint32_t)found, slot->size};
        if (remove)
            *(uint64_t *)slot = 0;
    } else {
        uint64_t *slot = slot_in(slots, tier, address), found = acquire(*slot);
        if (!(uint32_t)found || (uint16_t)(found >> 32) != page_offset(address))
            return false;
        *block = (struct block){(uint32_t)found, found >> 48};
        if (remove)
            *slot = 0;
    }
    return true;
}

/* Finds the block at an address, and may take it out; false if there is none. */
HOT bool blocks_look_up(uintptr_t address, struct block *block, bool remove)
{
    const struct heap_page *page = page_of(address, false);
    return page && (tier_look_up(page, HEAP_TIER_SMALL, address, block, remove) ||
                    tier_look_up(page, HEAP_TIER_MEDIUM, address, block, remove) ||
                    tier_look_up(page, HEAP_TIER_LARGE, address, block, remove) ||
                    tier_look_up(page, HEAP_TIER_DENSE, address, block, remove));
}

/* Undoes a removal. */
HOT void blocks_put_back(struct slot_supply *supply, uintptr_t address, struct block block)
{
    blocks_put(supply, page_of(address, false), address, &block);
}
