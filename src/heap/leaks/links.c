#include "heap/leaks/links.h"

#include "base/error.h"

#define REGION_PAGES ((size_t)1 << (HEAP_REGION_BITS - HEAP_PAGE_BITS))
#define MOST_ENTRIES (UINT32_MAX / 2)

/* One in which blocks start. */
struct region {
    uint64_t number;
    uint32_t *before; /* for each page, and for the region's end: how many blocks start lower */
};

static void region_clear(void *region)
{
    g_free(((struct region *)region)->before);
}

struct links *links_new(void)
{
    struct links *graph = g_new(struct links, 1);
    *graph = (struct links){
        .blocks = g_array_new(FALSE, FALSE, sizeof(struct links_block)),
        .edges = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .roots = g_array_new(FALSE, FALSE, sizeof(struct links_root)),
        .regions = g_array_new(FALSE, FALSE, sizeof(struct region)),
    };
    g_array_set_clear_func(graph->regions, region_clear);
    return graph;
}

void links_free(struct links *graph)
{
    g_array_unref(graph->blocks);
    g_array_unref(graph->edges);
    g_array_unref(graph->roots);
    g_array_unref(graph->regions);
    g_free(graph);
}

void links_add_blocks(void *context, const struct live_block *blocks, size_t count)
{
    struct links *graph = context;
    if (graph->count >= MOST_ENTRIES)
        return;
    g_array_set_size(graph->blocks, graph->count + count);
    for (const struct live_block *block = blocks; block < blocks + count; block++)
        g_array_index(graph->blocks, struct links_block, graph->count++) =
            (struct links_block){block->start, block->size, block->site, 0};
}

static void index_blocks(struct links *graph)
{
    for (uint32_t next = 0; next < graph->count;) {
        struct region region = {links_block(graph, next)->start >> HEAP_REGION_BITS,
                                g_new(uint32_t, REGION_PAGES + 1)};
        for (size_t page = 0; page <= REGION_PAGES; page++) {
            while (next < graph->count && links_block(graph, next)->start >> HEAP_PAGE_BITS <
                                              region.number * REGION_PAGES + page)
                next++;
            region.before[page] = next;
        }
        g_array_append_val(graph->regions, region);
    }
}

uint32_t links_find(const struct links *graph, uint64_t address)
{
    const struct region *region = (const struct region *)graph->regions->data;
    uint64_t number = address >> HEAP_REGION_BITS;
    if (!graph->count || number < region->number)
        return NO_BLOCK;
    for (size_t left = graph->regions->len; left > 1; left -= left / 2)
        region += region[left / 2].number <= number ? left / 2 : 0;
    size_t page = (address >> HEAP_PAGE_BITS) % REGION_PAGES;
    uint32_t low = region->before[region->number == number ? page : REGION_PAGES];
    for (uint32_t high = region->number == number ? region->before[page + 1] : low; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (links_block(graph, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct links_block *block = low ? links_block(graph, low - 1) : NULL;
    return block && address - block->start < MAX(block->size, 1) ? low - 1 : NO_BLOCK;
}

struct linking {
    struct links *graph;
    struct links_rules rules;
    uint64_t lowest, span; /* of all blocks */
    uint32_t begun;        /* the blocks that start at or below the word in hand */
    size_t dead;           /* the first dead run that ends above it */
};

/* glibc's lists point to a chunk's header, whose first word is the last of the block before. */
static bool is_next_chunk(const struct links_block *block, uint64_t pointer)
{
    return pointer != block->start && pointer % 16 == 0 &&
           block->start + block->size - pointer <= 8;
}

/* No allocator rounds a size up by more. */
static uint64_t with_slack(uint64_t size)
{
    return size + MAX(size / 4, 32);
}

static void begin_blocks(struct linking *linking, uint64_t address)
{
    struct links *graph = linking->graph;
    struct links_block *blocks = (struct links_block *)graph->blocks->data;
    while (linking->begun <= graph->count && blocks[linking->begun].start <= address)
        blocks[linking->begun++].first_edge = graph->edges->len;
}

static bool is_dead(struct linking *linking, uint64_t address)
{
    const GArray *dead = linking->rules.dead;
    const struct page_run *runs = (const struct page_run *)dead->data;
    while (linking->dead < dead->len && runs[linking->dead].end <= address)
        linking->dead++;
    return linking->dead < dead->len && runs[linking->dead].start <= address;
}

static void link_word(struct linking *linking, uint64_t address, uint64_t pointer)
{
    struct links *graph = linking->graph;
    begin_blocks(linking, address);
    const struct links_block *source =
        linking->begun ? links_block(graph, linking->begun - 1) : NULL;
    uint64_t reach = source ? address + sizeof pointer - source->start : 0;
    bool is_edge = source && reach <= source->size;
    if (!is_edge && is_dead(linking, address)) {
        if (!source || !linking->rules.uses_slack || reach > with_slack(source->size))
            return;
        is_edge = true;
    }
    uint32_t target = links_find(graph, pointer);
    if (target == NO_BLOCK || MAX(graph->edges->len, graph->roots->len) >= MOST_ENTRIES)
        return;
    struct page_run libc = linking->rules.libc_data;
    if (is_edge && target != linking->begun - 1)
        g_array_append_val(graph->edges, target);
    else if (!is_edge && !(address >= libc.start && address < libc.end &&
                           is_next_chunk(links_block(graph, target), pointer)))
        g_array_append_val(graph->roots, ((struct links_root){address, target}));
}

static void link_words(void *context, uint64_t address, const uint64_t *words, size_t count)
{
    struct linking *linking = context;
    uint64_t lowest = linking->lowest, span = linking->span;
    for (size_t i = 0; i < count; i++)
        if (words[i] - lowest <= span)
            link_word(linking, address + i * sizeof *words, words[i]);
}

gboolean links_connect(struct links *graph, const struct memory *memory, struct links_rules rules,
                       GError **error)
{
    if (!graph->count)
        return TRUE;
    index_blocks(graph);
    const struct links_block *last = links_block(graph, graph->count - 1);
    struct linking linking = {graph, rules, .lowest = links_block(graph, 0)->start};
    linking.span = last->start + last->size - linking.lowest;
    g_array_append_val(graph->blocks, (struct links_block){.start = UINT64_MAX});
    if (!memory_visit(memory, link_words, &linking, error))
        return FALSE;
    begin_blocks(&linking, UINT64_MAX);
    return MAX(graph->count, MAX(graph->edges->len, graph->roots->len)) < MOST_ENTRIES ||
           fail(error, ERROR_TOO_LARGE, "it has more than two billion blocks or pointers");
}
