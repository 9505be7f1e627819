#include "view/heap_summary.h"

#include "view/catalogue.h"

void heap_summary_free(struct heap_summary *summary)
{
    g_clear_pointer(&summary->heap, selection_free);
    g_clear_pointer(&summary->sites, view_free);
    g_clear_pointer(&summary->mmap_sites, view_free);
    g_clear_pointer(&summary->pool_sites, view_free);
    g_clear_pointer(&summary->sizes, view_free);
    tree_cache_clear(&summary->cache);
    g_free(summary);
}

static struct selection *select_metrics(struct query *query, const char *profile,
                                        const char *const *names, GError **error)
{
    query->profile = profile;
    query->metric = *names;
    struct selection *selection = selection_new(query, error);
    while (selection && *++names)
        selection_add_metric(selection, *metric_find(*names));
    return selection;
}

static gboolean gather_heap(struct heap_summary *summary, GError **error)
{
    summary->heap = select_metrics(&summary->query, "heap",
                                   (const char *[]){"peak", "live", "allocations", NULL}, error);
    if (!summary->heap)
        return FALSE;
    for (size_t i = 0; i < summary->heap->parts->len; i++) {
        const struct part *part = &g_array_index(summary->heap->parts, struct part, i);
        if (!part_add_total(part, "live_count", &summary->blocks, error) ||
            !part_add_total(part, "temporary", &summary->temporary, error))
            return FALSE;
    }
    summary->sites = sites_build(summary->heap, &summary->cache, error);
    return summary->sites != NULL;
}

/* A size class is a stack of one frame, and so its own site. */
static struct view *gather_sites(struct heap_summary *summary, const char *profile,
                                 const char *first, const char *second, GError **error)
{
    OWNED(selection)
    selection =
        select_metrics(&summary->query, profile, (const char *[]){first, second, NULL}, error);
    return selection ? sites_build(selection, &summary->cache, error) : NULL;
}

static gboolean gather(struct heap_summary *summary, GError **error)
{
    return gather_heap(summary, error) &&
           (summary->mmap_sites = gather_sites(summary, "mmap", "allocated", "live", error)) &&
           (!catalogue_has_profile(summary->query.shown.recordings, "pool") ||
            (summary->pool_sites = gather_sites(summary, "pool", "peak", "live", error))) &&
           (summary->sizes = gather_sites(summary, "sizes", "allocations", "allocated", error));
}

struct heap_summary *heap_summary_new(const struct query *query, GError **error)
{
    OWNED(heap_summary) summary = g_new0(struct heap_summary, 1);
    summary->query = *query;
    return gather(summary, error) ? g_steal_pointer(&summary) : NULL;
}
