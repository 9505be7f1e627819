#include "view/overview_snapshot.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    /* A cause is worth a sentence from this part of all growth. */
    SMALLEST_PART = 20,
    WIDEST_NAME = 60,
    MOST_CAUSES = KIND_COUNT + 2,
};

struct cause {
    int64_t change;
    const char *meaning;
    const struct view_frame *site; /* the one that gained most, or NULL */
    const char *advice;            /* or NULL */
};

static int64_t gain_of(const struct view *view, uint32_t node)
{
    return node ? MAX(view_series_change(view, node), 0) : 0;
}

/* What `leaks` has lost does not count. */
static const struct view_frame *find_main_site(const struct view *view, uint32_t group,
                                               const struct leak_summary *leaks)
{
    const struct view_frame *site = NULL;
    int64_t most = 0;
    for (uint32_t node = group + 1; node < view->node_count; node++) {
        if (view->nodes[node].parent != group || gain_of(view, node) <= most)
            continue;
        const struct view_frame *frame = view_frame_of(view, node);
        int64_t gain = gain_of(view, node) - (leaks ? leaks_newly_lost(leaks, frame) : 0);
        if (gain > most) {
            most = gain;
            site = frame;
        }
    }
    return site;
}

static void add_cause(GArray *causes, struct cause cause)
{
    if (cause.change > 0)
        g_array_append_val(causes, cause);
}

static void add_blocks(GArray *causes, const struct view *owners, uint32_t heap,
                       const struct leak_summary *leaks)
{
    const struct view *lost = leak_summary_sites(leaks);
    int64_t gain = gain_of(owners, heap);
    if (!lost || !lost->snapshot_count || view_series_change(lost, 0) == METRIC_UNKNOWN) {
        add_cause(causes, (struct cause){gain, "live blocks", find_main_site(owners, heap, NULL),
                                         lost ? NULL : "--leaks tells a leak from a cache"});
        return;
    }
    int64_t leaked = CLAMP(view_series_change(lost, 0), 0, gain);
    add_cause(causes, (struct cause){leaked, "a leak", find_main_site(lost, 0, NULL), NULL});
    add_cause(causes, (struct cause){gain - leaked, "still reachable, like a cache",
                                     find_main_site(owners, heap, leaks), NULL});
}

static void add_unused(GArray *causes, const struct view *owners, uint32_t unused,
                       struct heap_figures heap)
{
    uint32_t holes = view_find_child(owners, unused, HOLES_LABEL);
    int64_t in_holes = holes ? view_series_change(owners, holes) : 0;
    if (holes)
        add_cause(causes,
                  (struct cause){in_holes,
                                 verdict_blames_headers(owners->metrics[0].total[holes], heap)
                                     ? "malloc's headers and rounding"
                                     : "fragmentation",
                                 find_main_site(owners, holes, NULL), NULL});
    add_cause(causes,
              (struct cause){metric_difference(view_series_change(owners, unused), in_holes),
                             "free pages that the allocator keeps", NULL, NULL});
}

/* Where new blocks are tracked, they cannot be what makes the rest of the heap grow. */
static struct cause explain_untracked(int64_t gain, struct heap_figures heap)
{
    if (heap.is_tracked)
        return (struct cause){gain,
                              "the allocator's but in no new block, so probably fragmentation",
                              NULL, "to see around which blocks, start it under 'proclens heap'"};
    return (struct cause){gain, "the allocator's", NULL,
                          "to see why, run 'proclens heap -p PID' during the series"};
}

static int compare_causes(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return (a->change < b->change) - (a->change > b->change);
}

static GArray *list_causes(const struct snapshot_summary *summary, const struct leak_summary *leaks)
{
    const struct view *owners = summary->owners;
    GArray *causes = g_array_sized_new(FALSE, FALSE, sizeof(struct cause), MOST_CAUSES);
    for (enum kind kind = KIND_HEAP; kind < KIND_PROCLENS; kind++) {
        uint32_t node = view_find_child(owners, 0, kinds[kind].name);
        if (!node)
            continue;
        if (kind == KIND_HEAP)
            add_blocks(causes, owners, node, leaks);
        else if (kind == KIND_HEAP_FREE)
            add_unused(causes, owners, node, summary->heap);
        else if (kind == KIND_HEAP_UNTRACKED)
            add_cause(causes, explain_untracked(gain_of(owners, node), summary->heap));
        else
            add_cause(causes, (struct cause){gain_of(owners, node), kinds[kind].meaning,
                                             find_main_site(owners, node, NULL), NULL});
    }
    g_array_sort(causes, compare_causes);
    return causes;
}

static char *describe_cause(const struct cause *cause, int64_t whole)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s (%s) is %s", style_amount(UNIT_BYTES, cause->change, true).text,
                    style_share(cause->change, whole).text, cause->meaning);
    if (cause->site) {
        g_autofree char *name = style_name(cause->site->label, WIDEST_NAME);
        g_string_append_printf(text, ", chiefly in %s", name);
    }
    if (cause->advice)
        g_string_append_printf(text, "; %s", cause->advice);
    return g_string_free(text, FALSE);
}

GPtrArray *growth_explain(const struct snapshot_summary *summary, const struct leak_summary *leaks)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    if (!summary->owners->snapshot_count || view_series_change(summary->owners, 0) <= 0)
        return sentences;
    g_autoptr(GArray) causes = list_causes(summary, leaks);
    int64_t whole = 0;
    for (size_t i = 0; i < causes->len; i++)
        whole = metric_add(whole, g_array_index(causes, struct cause, i).change);
    for (size_t i = 0; i < causes->len; i++)
        if (g_array_index(causes, struct cause, i).change >= whole / SMALLEST_PART)
            g_ptr_array_add(sentences,
                            describe_cause(&g_array_index(causes, struct cause, i), whole));
    return sentences;
}
