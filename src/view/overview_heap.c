#include "view/chart.h"
#include "view/overview.h"
#include "view/process_list.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

/* The metrics of the heap's sites, and of mmap's. */
enum {
    PEAK,
    LIVE,
    CALLS
};
enum {
    MAPPED,
    STILL_MAPPED
};

struct heap_overview {
    struct query query; /* the selections point to it */
    struct selection *heap;
    struct view *sites, *mmap_sites, *sizes;
    int64_t blocks, temporary;
    struct tree_cache cache;
};

static void heap_overview_free(struct heap_overview *overview)
{
    g_clear_pointer(&overview->heap, selection_free);
    g_clear_pointer(&overview->sites, view_free);
    g_clear_pointer(&overview->mmap_sites, view_free);
    g_clear_pointer(&overview->sizes, view_free);
    tree_cache_clear(&overview->cache);
    g_free(overview);
}
DEFINE_OWNED(heap_overview)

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

static gboolean gather_heap(struct heap_overview *overview, GError **error)
{
    overview->heap = select_metrics(&overview->query, "heap",
                                    (const char *[]){"peak", "live", "allocations", NULL}, error);
    if (!overview->heap)
        return FALSE;
    for (size_t i = 0; i < overview->heap->parts->len; i++) {
        const struct part *part = &g_array_index(overview->heap->parts, struct part, i);
        if (!part_add_total(part, "live_count", &overview->blocks, error) ||
            !part_add_total(part, "temporary", &overview->temporary, error))
            return FALSE;
    }
    overview->sites = sites_build(overview->heap, &overview->cache, error);
    return overview->sites != NULL;
}

/* A size class is a stack of one frame, and so its own site. */
static struct view *gather_sites(struct heap_overview *overview, const char *profile,
                                 const char *first, const char *second, GError **error)
{
    OWNED(selection)
    selection =
        select_metrics(&overview->query, profile, (const char *[]){first, second, NULL}, error);
    return selection ? sites_build(selection, &overview->cache, error) : NULL;
}

static gboolean gather(struct heap_overview *overview, GError **error)
{
    return gather_heap(overview, error) &&
           (overview->mmap_sites = gather_sites(overview, "mmap", "allocated", "live", error)) &&
           (overview->sizes = gather_sites(overview, "sizes", "allocations", "allocated", error));
}

static struct unit_text total_of(const struct view *view, size_t metric)
{
    return style_amount(view->metrics[metric].unit, view->metrics[metric].total[0], false);
}

static void print_figure(struct output *output, const char *amount, const char *meaning)
{
    g_autofree char *shown = style_name(meaning, style_room(output, 13));
    style_print(output, STYLE_STRONG, "%11s", amount);
    style_print(output, STYLE_PLAIN, "  %s\n", shown);
}

static void print_figures(struct output *output, const struct heap_overview *overview)
{
    const struct view *sites = overview->sites;
    g_autofree char *never_freed = g_strdup_printf(
        "never freed, in %s block%s", style_amount(UNIT_COUNT, overview->blocks, false).text,
        overview->blocks == 1 ? "" : "s");
    g_autofree char *calls = g_strdup_printf(
        "allocation%s, %s temporary", sites->metrics[CALLS].total[0] == 1 ? "" : "s",
        style_amount(UNIT_COUNT, overview->temporary, false).text);
    print_figure(output, total_of(sites, PEAK).text,
                 overview->heap->parts->len > 1 ? "peak, as the sum of each process's own peak"
                                                : "peak");
    print_figure(output, total_of(sites, LIVE).text, never_freed);
    print_figure(output, total_of(sites, CALLS).text, calls);
}

static void print_sites(struct output *output, const struct heap_overview *overview,
                        GPtrArray *shown)
{
    site_list_print(output, overview->sites, (struct site_list){"At the peak", PEAK, 5}, shown);
    site_list_print(output, overview->sites, (struct site_list){"Never freed", LIVE, 3}, shown);
    site_list_print(output, overview->sites, (struct site_list){"Most calls", CALLS, 3}, shown);
    g_autofree char *title = g_strdup_printf("mmap, outside the heap: %s in all, %s never unmapped",
                                             total_of(overview->mmap_sites, MAPPED).text,
                                             total_of(overview->mmap_sites, STILL_MAPPED).text);
    site_list_print(output, overview->mmap_sites, (struct site_list){title, MAPPED, 1}, shown);
}

gboolean heap_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(heap_overview) overview = g_new0(struct heap_overview, 1);
    overview->query = *query;
    if (!gather(overview, error))
        return FALSE;
    const GPtrArray *recordings = query->shown.recordings;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    /* With no process tracked, figures of 0 would pass for measurements. */
    if (overview->heap->parts->len && overview->sites->metrics[PEAK].total[0] != METRIC_UNKNOWN)
        print_figures(output, overview);
    else
        style_print(output, STYLE_PLAIN, "Its heap is unknown.\n");
    if (recordings->len == 1 &&
        !chart_timeline(output, recordings->pdata[0], "heap", metric_find("live"), error))
        return FALSE;
    print_sites(output, overview, shown);
    chart_sizes(output, overview->sizes);
    if (!process_list_print(output, overview->heap, overview->sites->metrics[PEAK].total[0], error))
        return FALSE;
    g_string_append_c(output->text, '\n');
    style_notes(output, overview->sites->notes, true);
    site_list_advise(output, shown);
    return TRUE;
}
