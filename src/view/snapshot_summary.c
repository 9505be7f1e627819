#include "view/snapshot_summary.h"

#include "view/catalogue.h"
#include "view/sites.h"

enum {
    /* A kind has its owners listed if it is this part of the whole. */
    LARGE_PART = 10,
};

static gboolean gather_heap(const struct query *base, uint32_t snapshot, struct heap_figures *heap,
                            GError **error)
{
    if (!catalogue_has_profile(base->shown.recordings, "heap"))
        return TRUE;
    struct query query = {.shown = {base->shown.recordings, .snapshot = snapshot},
                          .profile = "heap"};
    OWNED(selection) selection = selection_new(&query, error);
    for (size_t i = 0; selection && i < selection->parts->len; i++) {
        const struct part *part = &g_array_index(selection->parts, struct part, i);
        heap->is_tracked = true;
        if (!part_add_total(part, "live", &heap->live, error) ||
            !part_add_total(part, "live_count", &heap->blocks, error) ||
            !part_add_total(part, "resident", &heap->resident, error))
            return FALSE;
    }
    return selection != NULL;
}

/*
 * Adds up each snapshot, and then leaves out the processes that are gone by the last: their end
 * would hide a leak in those that run the same code. Counts them in `gone`.
 */
static gboolean sum_series(struct selection *selection, int64_t *totals, size_t *gone,
                           GError **error)
{
    struct part *parts = (struct part *)selection->parts->data;
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) absent = g_hash_table_new(NULL, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < selection->parts->len; i++) {
        void *image = GUINT_TO_POINTER(parts[i].image);
        if (!parts[i].moment)
            g_hash_table_add(present, image);
        else if (!part_add_total(&parts[i], "rss", &totals[parts[i].moment - 1], error))
            return FALSE;
        if (g_hash_table_contains(present, image))
            parts[kept++] = parts[i];
        else
            g_hash_table_add(absent, image);
    }
    g_array_set_size(selection->parts, kept);
    *gone = g_hash_table_size(absent);
    return TRUE;
}

struct snapshot_summary *snapshot_summary_new(const struct query *query, GError **error)
{
    OWNED(snapshot_summary) summary = g_new0(struct snapshot_summary, 1);
    summary->query = *query;
    summary->query.series_length = SUMMARY_LONGEST_SERIES;
    summary->selection = selection_new(&summary->query, error);
    size_t gone = 0;
    if (!summary->selection || !sum_series(summary->selection, summary->totals, &gone, error))
        return NULL;
    if (gone)
        summary->absence = g_strdup_printf(
            "%zu process%s ended before the last snapshot, and count%s only in the chart", gone,
            gone == 1 ? "" : "es", gone == 1 ? "s" : "");
    selection_add_metric(summary->selection, *metric_find("swap"));
    selection_add_metric(summary->selection, *metric_find("copied"));
    struct tree_cache cache = {0};
    const struct view *owners = summary->owners = sites_build(summary->selection, &cache, error);
    tree_cache_clear(&cache);
    size_t count = owners ? owners->snapshot_count : 0;
    if (!owners ||
        !gather_heap(query, count ? owners->snapshots[count - 1].number : 0, &summary->heap, error))
        return NULL;
    return g_steal_pointer(&summary);
}

void snapshot_summary_free(struct snapshot_summary *summary)
{
    g_clear_pointer(&summary->owners, view_free);
    g_clear_pointer(&summary->selection, selection_free);
    g_free(summary->absence);
    g_free(summary);
}

uint32_t snapshot_owners_group(const struct view *owners, uint32_t node)
{
    const int64_t *totals = owners->metrics[SUMMARY_RSS].total;
    enum kind kind = kind_find(view_frame_of(owners, node)->name);
    if (kind == KIND_HEAP_FREE)
        node = view_find_child(owners, node, HOLES_LABEL);
    return kinds[kind].owners && totals[node] >= totals[0] / LARGE_PART ? node : 0;
}
