#include "view/answers/tally.h"

#include "view/functions.h"

enum {
    RECENT_BITS = 12
};

struct call_index {
    GHashTable *all;
    struct call *recent[1 << RECENT_BITS]; /* most nodes repeat a call, and are found here */
};

static guint hash_call(const void *key)
{
    const struct call *call = key;
    return call->caller * 0x9e3779b1 + call->callee * 0x85ebca6b;
}

static gboolean same_call(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    return a->caller == b->caller && a->callee == b->callee;
}

static struct call *find_call(struct call_index *index, GPtrArray *calls, struct call wanted)
{
    struct call **recent = &index->recent[hash_call(&wanted) >> (32 - RECENT_BITS)];
    if (*recent && same_call(*recent, &wanted))
        return *recent;
    if (!(*recent = g_hash_table_lookup(index->all, &wanted))) {
        *recent = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(index->all, *recent);
        g_ptr_array_add(calls, *recent);
    }
    return *recent;
}

static void count(struct tally *tally, const struct view_walk *walk)
{
    const struct view_metric *metric = &walk->view->metrics[0];
    if (walk->leaving) {
        tally->open--;
        return;
    }
    tally->self = metric_add(tally->self, metric->self[walk->node]);
    if (tally->open++ == 0)
        tally->total = metric_add(tally->total, metric->total[walk->node]);
}

static void *take(const struct held_view *held, size_t *size)
{
    const struct view *view = held->view;
    struct tallies *tallies = g_new(struct tallies, 1);
    *tallies = (struct tallies){g_new0(struct tally, view->frame_count),
                                g_ptr_array_new_with_free_func(g_free)};
    struct call_index index = {.all = g_hash_table_new(hash_call, same_call)};
    struct view_walk walk = *held_view_links(held)->walk;
    while (view_walk_next(&walk)) {
        struct tree_node node = view->nodes[walk.node];
        struct call call = {.caller = view->nodes[node.parent].frame, .callee = node.frame};
        count(&tallies->frames[node.frame], &walk);
        if (call.caller)
            count(&find_call(&index, tallies->calls, call)->tally, &walk);
    }
    g_hash_table_unref(index.all);
    *size = view->frame_count * sizeof(struct tally) +
            tallies->calls->len * (sizeof(struct call) + 3 * sizeof(void *));
    return tallies;
}

static void free_tallies(void *item)
{
    struct tallies *tallies = item;
    g_free(tallies->frames);
    g_ptr_array_unref(tallies->calls);
    g_free(tallies);
}

const struct tallies *tallies_of(const struct held_view *held)
{
    return held_view_derive(held, take, free_tallies);
}

static void *rank(const struct held_view *held, size_t *size)
{
    GArray *ranked = functions_rank_for_people(held->view);
    *size = ranked->len * sizeof(struct function);
    return ranked;
}

static void free_ranked(void *ranked)
{
    g_array_unref(ranked);
}

GArray *tallies_rank_functions(const struct held_view *held)
{
    return g_array_copy(held_view_derive(held, rank, free_ranked));
}
