#include "probe/block_walk.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compare.h"
#include "probe/heap_reader.h"

#define REGION_PAGES ((size_t)1 << (HEAP_REGION_BITS - HEAP_PAGE_BITS))

/* Slots of neighbouring pages mostly lie together, so the state is read through a small cache. */
#define WINDOW 16384
#define WINDOWS 64

/* The journal is drained once for this many pages' slots. */
#define BATCH_BYTES (512 << 10)
#define BATCH_PAGES 1024

struct batched_page {
    uint64_t number;
    const void *slots[HEAP_TIER_COUNT];
};

struct block_walk {
    int state_fd;
    struct heap_gate *gate;
    block_visitor *visit;
    void *context;
    uint64_t page; /* the number of the one in hand; all before it are done */
    size_t room;
    uint64_t spent, budget; /* bytes of the state */
    struct block_changes changes;
    uint64_t window_numbers[WINDOWS];
    /* With room for the slots that start at a window's end. */
    _Alignas(HEAP_LINE) char windows[WINDOWS][WINDOW + BLOCK_PAGE];
    char batch_bytes[BATCH_BYTES + 2 * BLOCK_PAGE];
    size_t batch_size, batch_count;
    struct batched_page batch[BATCH_PAGES];
    struct heap_page pages[REGION_PAGES];
    uint64_t present[BLOCK_PLACES / 64];
    struct live_block places[BLOCK_PLACES], found[BLOCK_PLACES];
};

static void keep_entry(void *context, const struct heap_journal_entry *entry)
{
    struct block_walk *walk = context;
    if (entry->address / BLOCK_PAGE >= walk->page)
        block_changes_add(&walk->changes, entry);
}

bool block_walk_keep_up(struct block_walk *walk)
{
    bool has_room = walk->changes.bytes < walk->room;
    heap_gate_drain(walk->gate, has_room, keep_entry, walk);
    return has_room;
}

static void read_state(const struct block_walk *walk, void *buffer, size_t size, uint64_t offset)
{
    ssize_t count = pread(walk->state_fd, buffer, size, (off_t)offset);
    count = count > 0 ? count : 0;
    memset((char *)buffer + count, 0, size - count);
}

static const void *batch_slots(struct block_walk *walk, heap_place place,
                               struct heap_tier_shape shape)
{
    uint64_t offset = (uint64_t)place * HEAP_LINE, number = offset / WINDOW;
    char *window = walk->windows[number % WINDOWS];
    if (walk->window_numbers[number % WINDOWS] != number + 1) {
        walk->window_numbers[number % WINDOWS] = number + 1;
        read_state(walk, window, sizeof walk->windows[0], number * WINDOW);
    }
    size_t size = (BLOCK_PAGE >> shape.span_bits) * shape.slot_size;
    walk->batch_size += size;
    return memcpy(walk->batch_bytes + walk->batch_size - size, window + offset % WINDOW, size);
}

/* Site 0 takes a block out. */
static inline void set_block(struct block_walk *walk, uint64_t offset, uint32_t site, uint64_t size)
{
    size_t place = offset % BLOCK_PAGE / 8;
    walk->places[place] =
        (struct live_block){walk->page * BLOCK_PAGE + offset % BLOCK_PAGE, size, site};
    walk->present[place / 64] |= (uint64_t)1 << place % 64;
}

static void add_tier(struct block_walk *walk, enum heap_tier tier, const void *slots)
{
    unsigned span_bits = heap_tier_shapes[tier].span_bits;
    const heap_small_block *small = slots;
    const struct heap_block *medium = slots;
    const struct heap_large_block *large = slots;
    for (size_t i = 0; i < BLOCK_PAGE >> span_bits; i++) {
        if (tier == HEAP_TIER_SMALL) {
            if (small[i])
                set_block(walk, i << span_bits | (small[i] & 3) << 3, heap_small_site(small[i]),
                          heap_small_size(small[i]));
        } else if (tier == HEAP_TIER_LARGE) {
            if (large[i].site)
                set_block(walk, large[i].offset, large[i].site, large[i].size);
        } else if (medium[i].site) {
            set_block(walk, medium[i].offset, medium[i].site, medium[i].size);
        }
    }
}

static void undo_changes(struct block_walk *walk)
{
    struct page_changes *changes = block_changes_take(&walk->changes, walk->page);
    for (size_t i = 0; changes && i < changes->count; i++)
        set_block(walk, changes->blocks[i].start, changes->blocks[i].site, changes->blocks[i].size);
    free(changes);
}

static size_t find_blocks(struct block_walk *walk, const struct batched_page *page)
{
    walk->page = page->number;
    memset(walk->present, 0, sizeof walk->present);
    for (enum heap_tier tier = 0; tier < HEAP_TIER_COUNT; tier++)
        if (page->slots[tier])
            add_tier(walk, tier, page->slots[tier]);
    undo_changes(walk);
    size_t count = 0;
    for (size_t word = 0; word < BLOCK_PLACES / 64; word++) {
        for (uint64_t bits = walk->present[word]; bits; bits &= bits - 1) {
            walk->found[count] = walk->places[word * 64 + __builtin_ctzl(bits)];
            count += walk->found[count].site != 0;
        }
    }
    return count;
}

/* The program adds an entry before it changes a slot, so each change that was read is in the
 * journal. */
static void finish_batch(struct block_walk *walk)
{
    block_walk_keep_up(walk);
    for (size_t i = 0; i < walk->batch_count; i++)
        walk->visit(walk->context, walk->found, find_blocks(walk, &walk->batch[i]));
    walk->batch_size = walk->batch_count = 0;
    heap_gate_advance(walk->gate, walk->page * BLOCK_PAGE);
}

/*
 * No two pages share slots, and no two regions their pages. A program that forges such sharing
 * could make a small state hold billions of blocks. Slots can straddle two pages, and fill only
 * one.
 */
static bool afford(struct block_walk *walk, uint64_t bytes)
{
    struct stat status;
    walk->spent += bytes;
    if (walk->spent > walk->budget && fstat(walk->state_fd, &status) == 0)
        walk->budget = 2 * (uint64_t)status.st_blocks * 512 + HEAP_SEGMENT;
    return walk->spent <= walk->budget;
}

static void add_region(struct block_walk *walk, const struct heap_region *region)
{
    read_state(walk, walk->pages, sizeof walk->pages, (uint64_t)region->pages * HEAP_LINE);
    for (size_t i = 0; i < REGION_PAGES; i++) {
        const heap_place *slots = walk->pages[i].slots;
        if (!(slots[0] | slots[1] | slots[2] | slots[3]))
            continue;
        size_t size_before = walk->batch_size;
        struct batched_page *page = &walk->batch[walk->batch_count++];
        page->number = region->number * REGION_PAGES + i;
        for (enum heap_tier tier = 0; tier < HEAP_TIER_COUNT; tier++)
            page->slots[tier] =
                slots[tier] ? batch_slots(walk, slots[tier], heap_tier_shapes[tier]) : NULL;
        if (!afford(walk, walk->batch_size - size_before))
            break;
        if (walk->batch_count == BATCH_PAGES || walk->batch_size >= BATCH_BYTES)
            finish_batch(walk);
    }
    finish_batch(walk);
}

/* Fresh pages are zeros, and cost nothing until they are used. */
struct block_walk *block_walk_new(int state_fd, struct heap_gate *gate, size_t room)
{
    struct block_walk *walk =
        mmap(NULL, sizeof *walk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (walk == MAP_FAILED)
        return NULL;
    walk->state_fd = state_fd;
    walk->gate = gate;
    walk->room = room;
    return walk;
}

void block_walk_free(struct block_walk *walk)
{
    if (!walk)
        return;
    block_changes_clear(&walk->changes);
    munmap(walk, sizeof *walk);
}

void block_walk_run(struct block_walk *walk, block_visitor *visit, void *context)
{
    uint32_t count = heap_read_count(walk->state_fd, HEAP_REGIONS);
    struct heap_region *regions = calloc(count, sizeof *regions);
    if (!regions)
        return;
    heap_read_table(walk->state_fd, HEAP_REGIONS, count, regions);
    qsort(regions, count, sizeof *regions, compare_first_words);
    walk->visit = visit;
    walk->context = context;
    for (size_t i = 0; i < count; i++)
        if (regions[i].pages && !(regions[i].number >> (63 - HEAP_REGION_BITS)) &&
            (i == 0 || regions[i].number != regions[i - 1].number || !regions[i - 1].pages) &&
            afford(walk, BLOCK_PAGE))
            add_region(walk, &regions[i]);
    free(regions);
}
