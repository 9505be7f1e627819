#include "heap/block_walk.h"

#include <glib.h>
#include <unistd.h>

#include "probe/heap_reader.h"

#define PAGE ((uint64_t)1 << HEAP_PAGE_BITS)
#define REGION_PAGES ((size_t)1 << (HEAP_REGION_BITS - HEAP_PAGE_BITS))
/* The most blocks that can start in a page. */
#define PLACES (PAGE / 8)

/* Slots of neighbouring pages mostly lie together, so the state is read through a small cache. */
#define WINDOW 16384
#define WINDOWS 64

/* The journal is drained once for this many pages' slots. */
#define BATCH_BYTES (512 << 10)
#define BATCH_PAGES 1024
/* With more changed addresses than this ahead of the walk, the program waits for it. */
#define MOST_CHANGES (1 << 19)

/* What was at the addresses of one page that the program has changed. */
struct changes {
    uint64_t places[PLACES / 64];
    GArray *blocks; /* of struct live_block; site 0 for none */
};

struct batched_page {
    uint64_t number;
    const void *slots[HEAP_TIER_COUNT];
};

struct walk {
    int state_fd;
    struct heap_gate *gate;
    block_visitor *visit;
    void *context;
    uint64_t page;       /* the number of the one in hand; all before it are done */
    GHashTable *changed; /* of struct changes, by page number */
    size_t change_count;
    uint64_t window_numbers[WINDOWS];
    /* With room for the slots that start at a window's end. */
    _Alignas(HEAP_LINE) char windows[WINDOWS][WINDOW + PAGE];
    char batch_bytes[BATCH_BYTES + 2 * PAGE];
    size_t batch_size, batch_count;
    struct batched_page batch[BATCH_PAGES];
    struct heap_page pages[REGION_PAGES];
    uint64_t present[PLACES / 64];
    struct live_block places[PLACES], found[PLACES];
};

static void changes_free(void *changes)
{
    g_array_unref(((struct changes *)changes)->blocks);
    g_free(changes);
}

/* Only the first entry about an address tells how it was. */
static void keep_entry(void *context, const struct heap_journal_entry *entry)
{
    struct walk *walk = context;
    if (entry->address / PAGE < walk->page)
        return;
    void *page = GSIZE_TO_POINTER(entry->address / PAGE);
    struct changes *changes = g_hash_table_lookup(walk->changed, page);
    if (!changes) {
        g_hash_table_insert(walk->changed, page, changes = g_new0(struct changes, 1));
        changes->blocks = g_array_new(FALSE, FALSE, sizeof(struct live_block));
    }
    size_t place = entry->address % PAGE / 8;
    if (changes->places[place / 64] >> place % 64 & 1)
        return;
    changes->places[place / 64] |= (uint64_t)1 << place % 64;
    g_array_append_val(changes->blocks,
                       ((struct live_block){entry->address, entry->size, entry->site}));
    walk->change_count++;
}

static void read_state(const struct walk *walk, void *buffer, size_t size, uint64_t offset)
{
    ssize_t count = MAX(pread(walk->state_fd, buffer, size, (off_t)offset), 0);
    memset((char *)buffer + count, 0, size - count);
}

static const void *batch_slots(struct walk *walk, heap_place place, struct heap_tier_shape shape)
{
    uint64_t offset = (uint64_t)place * HEAP_LINE, number = offset / WINDOW;
    char *window = walk->windows[number % WINDOWS];
    if (walk->window_numbers[number % WINDOWS] != number + 1) {
        walk->window_numbers[number % WINDOWS] = number + 1;
        read_state(walk, window, sizeof walk->windows[0], number * WINDOW);
    }
    size_t size = (PAGE >> shape.span_bits) * shape.slot_size;
    walk->batch_size += size;
    return memcpy(walk->batch_bytes + walk->batch_size - size, window + offset % WINDOW, size);
}

/* Site 0 takes a block out. */
static inline void set_block(struct walk *walk, uint64_t offset, uint32_t site, uint64_t size)
{
    size_t place = offset % PAGE / 8;
    walk->places[place] = (struct live_block){walk->page * PAGE + offset % PAGE, size, site};
    walk->present[place / 64] |= (uint64_t)1 << place % 64;
}

static void add_tier(struct walk *walk, enum heap_tier tier, const void *slots)
{
    unsigned span_bits = heap_tier_shapes[tier].span_bits;
    const heap_small_block *small = slots;
    const struct heap_block *medium = slots;
    const struct heap_large_block *large = slots;
    for (size_t i = 0; i < PAGE >> span_bits; i++) {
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

static void undo_changes(struct walk *walk)
{
    const struct changes *changes =
        g_hash_table_lookup(walk->changed, GSIZE_TO_POINTER(walk->page));
    if (!changes)
        return;
    for (size_t i = 0; i < changes->blocks->len; i++) {
        struct live_block block = g_array_index(changes->blocks, struct live_block, i);
        set_block(walk, block.start, block.site, block.size);
    }
    walk->change_count -= changes->blocks->len;
    g_hash_table_remove(walk->changed, GSIZE_TO_POINTER(walk->page));
}

static size_t find_blocks(struct walk *walk, const struct batched_page *page)
{
    walk->page = page->number;
    memset(walk->present, 0, sizeof walk->present);
    for (enum heap_tier tier = 0; tier < HEAP_TIER_COUNT; tier++)
        if (page->slots[tier])
            add_tier(walk, tier, page->slots[tier]);
    undo_changes(walk);
    size_t count = 0;
    for (size_t word = 0; word < G_N_ELEMENTS(walk->present); word++) {
        for (uint64_t bits = walk->present[word]; bits; bits &= bits - 1) {
            walk->found[count] = walk->places[word * 64 + __builtin_ctzl(bits)];
            count += walk->found[count].site != 0;
        }
    }
    return count;
}

/* The program adds an entry before it changes a slot, so each change that was read is in the
 * journal. */
static void finish_batch(struct walk *walk)
{
    heap_gate_drain(walk->gate, walk->change_count < MOST_CHANGES, keep_entry, walk);
    for (size_t i = 0; i < walk->batch_count; i++)
        walk->visit(walk->context, walk->found, find_blocks(walk, &walk->batch[i]));
    walk->batch_size = walk->batch_count = 0;
    heap_gate_advance(walk->gate, walk->page * PAGE);
}

static void add_region(struct walk *walk, const struct heap_region *region)
{
    read_state(walk, walk->pages, sizeof walk->pages, (uint64_t)region->pages * HEAP_LINE);
    for (size_t i = 0; i < REGION_PAGES; i++) {
        const heap_place *slots = walk->pages[i].slots;
        if (!(slots[0] | slots[1] | slots[2] | slots[3]))
            continue;
        struct batched_page *page = &walk->batch[walk->batch_count++];
        page->number = region->number * REGION_PAGES + i;
        for (enum heap_tier tier = 0; tier < HEAP_TIER_COUNT; tier++)
            page->slots[tier] =
                slots[tier] ? batch_slots(walk, slots[tier], heap_tier_shapes[tier]) : NULL;
        if (walk->batch_count == BATCH_PAGES || walk->batch_size >= BATCH_BYTES)
            finish_batch(walk);
    }
    finish_batch(walk);
}

static int compare_regions(const void *a, const void *b)
{
    uint64_t first = ((const struct heap_region *)a)->number;
    uint64_t second = ((const struct heap_region *)b)->number;
    return (first > second) - (first < second);
}

void block_walk(int state_fd, struct heap_gate *gate, block_visitor *visit, void *context)
{
    uint32_t count = heap_read_count(state_fd, HEAP_REGIONS);
    g_autofree struct heap_region *regions = g_new0(struct heap_region, count);
    heap_read_table(state_fd, HEAP_REGIONS, count, regions);
    qsort(regions, count, sizeof *regions, compare_regions);

    struct walk *walk = g_aligned_alloc0(1, sizeof *walk, HEAP_LINE);
    walk->state_fd = state_fd;
    walk->gate = gate;
    walk->visit = visit;
    walk->context = context;
    walk->changed = g_hash_table_new_full(NULL, NULL, NULL, changes_free);
    for (size_t i = 0; i < count; i++)
        if (regions[i].pages && !(regions[i].number >> (63 - HEAP_REGION_BITS)) &&
            (i == 0 || regions[i].number != regions[i - 1].number || !regions[i - 1].pages))
            add_region(walk, &regions[i]);
    g_hash_table_unref(walk->changed);
    g_aligned_free(walk);
}
