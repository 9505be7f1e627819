#include "heap/leaks/holders.h"

#include "base/hash.h"
#include "heap/leaks/dead_memory.h"
#include "heap/leaks/root_names.h"

/* Beyond these, the middle of a chain is left out. */
#define DEEPEST 24
#define MOST_HOLDERS 100000

struct search {
    const struct links *graph;
    struct site_facts *sites;
    struct root_names *names;
    struct leak_findings *findings;
    uint32_t gap_frame;
    GHashTable *steps; /* the holder that one holder and a frame lead to */
    uint32_t *holders; /* by block */
    uint32_t *queue;
    uint32_t taken, added;
};

static struct holder *holder_at(const struct search *search, uint32_t index)
{
    return &g_array_index(search->findings->holders, struct holder, index);
}

static uint32_t child(struct search *search, uint32_t parent, uint32_t frame)
{
    uint32_t found =
        GPOINTER_TO_UINT(g_hash_table_lookup(search->steps, hash_key_of_pair(parent, frame)));
    if (found)
        return found;
    struct holder holder = {parent, frame, .depth = holder_at(search, parent)->depth + 1};
    found = g_array_append_val(search->findings->holders, holder)->len - 1;
    g_hash_table_insert(search->steps, hash_key_of_pair(parent, frame), GUINT_TO_POINTER(found));
    return found;
}

/* A site that the chain has already takes it back there, so a list or a tree is one step. */
static uint32_t step(struct search *search, uint32_t from, uint32_t frame)
{
    if (holder_at(search, from)->frame == frame)
        return from;
    uint32_t to =
        GPOINTER_TO_UINT(g_hash_table_lookup(search->steps, hash_key_of_pair(from, frame)));
    if (to)
        return to;
    uint32_t root = from;
    for (; holder_at(search, root)->parent; root = holder_at(search, root)->parent)
        if (holder_at(search, root)->frame == frame)
            return root;
    uint32_t above = holder_at(search, from)->parent;
    if (holder_at(search, above)->frame == search->gap_frame)
        from = above;
    else if (search->findings->holders->len >= MOST_HOLDERS && from != root)
        from = child(search, root, search->gap_frame);
    else if (holder_at(search, from)->depth >= DEEPEST)
        from = child(search, from, search->gap_frame);
    return child(search, from, frame);
}

static void reach(struct search *search, uint32_t index, uint32_t from)
{
    const struct links_block *block = links_block(search->graph, index);
    uint32_t holder = step(search, from, site_facts_frame(search->sites, block->site));
    holder_at(search, holder)->live += (int64_t)block->size;
    holder_at(search, holder)->live_count++;
    search->holders[index] = holder;
    search->queue[search->added++] = index;
}

/* Breadth first, so that each block gets a shortest chain. */
static void spread(struct search *search)
{
    const uint32_t *edges = (const uint32_t *)search->graph->edges->data;
    for (; search->taken < search->added; search->taken++) {
        uint32_t index = search->queue[search->taken];
        const struct links_block *block = links_block(search->graph, index);
        for (uint32_t edge = block->first_edge; edge < block[1].first_edge; edge++)
            if (!search->holders[edges[edge]])
                reach(search, edges[edge], search->holders[index]);
    }
}

static void add_roots(struct search *search, const struct heap_tap *tap, enum root_kind kind)
{
    for (size_t i = 0; i < search->graph->roots->len; i++) {
        struct links_root root = g_array_index(search->graph->roots, struct links_root, i);
        uint32_t frame =
            search->holders[root.block] ? 0 : root_names_frame(search->names, root.address, kind);
        if (!frame)
            continue;
        uint32_t holder = child(search, 0, frame);
        const struct heap_range *range =
            kind == ROOT_UNTRACKED ? dead_memory_own_range(tap, root.address) : NULL;
        if (range)
            holder = child(search, holder, site_facts_frame(search->sites, range->site));
        reach(search, root.block, holder);
    }
}

static void add_registers(struct search *search, const struct still_thread *thread)
{
    for (size_t i = 0; i < thread->registers->len; i++) {
        uint32_t block = links_find(search->graph, g_array_index(thread->registers, uint64_t, i));
        if (block != NO_BLOCK && !search->holders[block])
            reach(search, block, child(search, 0, root_names_stack_frame(search->names, thread)));
    }
}

static void add_suppressed(struct search *search)
{
    uint32_t first = search->added, holder = 0;
    for (uint32_t i = 0; i < search->graph->count; i++) {
        if (search->holders[i] ||
            !site_facts_is_suppressed(search->sites, links_block(search->graph, i)->site))
            continue;
        holder = holder ?: child(search, 0, root_names_label(search->names, "suppressed"));
        reach(search, i, holder);
    }
    spread(search);
    for (uint32_t i = first; i < search->added; i++) {
        const struct links_block *block = links_block(search->graph, search->queue[i]);
        leak_findings_of(search->findings, block->site)[LEAK_SUPPRESSED] += (int64_t)block->size;
    }
}

uint32_t *holders_find(const struct links *graph, const struct still *still,
                       const struct heap_tap *tap, struct site_facts *sites,
                       struct leak_findings *findings)
{
    OWNED(root_names) names = root_names_new(still, tap);
    g_autoptr(GHashTable) steps = g_hash_table_new(hash_wide_number, NULL);
    g_autofree uint32_t *queue = g_new(uint32_t, graph->count);
    struct search search = {graph,
                            sites,
                            names,
                            findings,
                            root_names_label(names, "[more sites]"),
                            steps,
                            g_new0(uint32_t, graph->count),
                            .queue = queue};
    for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
        add_roots(&search, tap, kind);
        for (size_t i = 0; kind == ROOT_STACK && i < still->threads->len; i++)
            add_registers(&search, &g_array_index(still->threads, struct still_thread, i));
        spread(&search);
    }
    add_suppressed(&search);
    return search.holders;
}
