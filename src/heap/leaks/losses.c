#include "heap/leaks/losses.h"

struct sweep {
    const struct links *graph;
    const uint32_t *holders;
    struct leak_findings *findings; /* NULL in the first round */
    uint8_t *rounds;                /* by block: the last round that met it */
    uint8_t round;
    uint32_t *stack;
};

static void count(struct leak_findings *findings, const struct links_block *block, bool is_direct)
{
    int64_t *amounts = leak_findings_of(findings, block->site);
    amounts[LEAKED] += (int64_t)block->size;
    amounts[LEAKED_COUNT]++;
    amounts[is_direct ? LEAKED_DIRECT : LEAKED_INDIRECT] += (int64_t)block->size;
    amounts[LEAKED_DIRECT_COUNT] += is_direct;
}

static bool meet(struct sweep *sweep, uint32_t index)
{
    if (sweep->holders[index] || sweep->rounds[index] == sweep->round)
        return false;
    sweep->rounds[index] = sweep->round;
    return true;
}

/* Meets all that a block leads to. False if the block is not lost, or was met before. */
static bool flood(struct sweep *sweep, uint32_t first)
{
    if (!meet(sweep, first))
        return false;
    const uint32_t *edges = (const uint32_t *)sweep->graph->edges->data;
    sweep->stack[0] = first;
    for (size_t depth = 1; depth;) {
        uint32_t index = sweep->stack[--depth];
        const struct links_block *block = links_block(sweep->graph, index);
        if (sweep->findings)
            count(sweep->findings, block, index == first);
        for (uint32_t edge = block->first_edge; edge < block[1].first_edge; edge++)
            if (meet(sweep, edges[edge]))
                sweep->stack[depth++] = edges[edge];
    }
    return true;
}

/*
 * No block that starts a flood leads to a later one. So when those flood again from the last to the
 * first, the ones that are not met by then are those that nothing else leads to.
 */
void losses_count(const struct links *graph, const uint32_t *holders,
                  struct leak_findings *findings)
{
    g_autofree uint8_t *rounds = g_new0(uint8_t, graph->count);
    g_autofree uint32_t *stack = g_new(uint32_t, graph->count);
    g_autofree uint32_t *starts = g_new(uint32_t, graph->count);
    struct sweep sweep = {graph, holders, NULL, rounds, 1, stack};
    size_t start_count = 0;
    for (uint32_t i = 0; i < graph->count; i++)
        if (flood(&sweep, i))
            starts[start_count++] = i;
    sweep.findings = findings;
    sweep.round++;
    while (start_count)
        flood(&sweep, starts[--start_count]);
}
