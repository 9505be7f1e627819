#include "view/rises.h"

#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    WIDEST_NAME = 100,
    /* Less than this part of the largest rise is noise. */
    SMALLEST_PART = 100,
};

static char *describe(const struct view *sites, uint32_t site, const struct view_metric *gains)
{
    g_autofree char *group = sites_describe_group(sites, sites->nodes[site].parent);
    g_autofree char *name = style_name(view_frame_of(sites, site)->name, WIDEST_NAME);
    g_autofree char *callers = site_describe_callers(sites, site, gains, WIDEST_NAME);
    return g_strdup_printf("%11s  %s%s%s",
                           style_amount(sites->metrics[0].unit, gains->total[site], true).text,
                           group, name, callers);
}

GPtrArray *rises_describe(const struct view *compared, size_t limit)
{
    struct query query = *compared->query;
    /* The defaults follow the rules, and would change without them. */
    query.profile = compared->profile;
    query.metric = compared->metrics[0].name;
    query.rules = NULL;
    query.by_machine = query.all_metrics = query.lean_metrics = false;
    query.series_length = 0;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    OWNED(view) sites = sites_run(&query, NULL);
    if (!sites)
        return lines;
    g_autofree int64_t *self = g_new(int64_t, sites->node_count);
    g_autofree int64_t *total = g_new(int64_t, sites->node_count);
    g_autofree int64_t *of_sites = g_new0(int64_t, sites->node_count);
    for (uint32_t node = 0; node < sites->node_count; node++) {
        self[node] = MAX(sites->metrics[0].self[node], 0);
        total[node] = MAX(sites->metrics[0].total[node], 0);
        if (sites_is_site(sites, node))
            of_sites[node] = total[node];
    }
    size_t count;
    g_autoptr(GArray) ranked =
        view_rank_nodes(sites, of_sites, MIN(limit, sites->node_count), &count);
    for (size_t i = 0; i < ranked->len; i++) {
        uint32_t site = g_array_index(ranked, uint32_t, i);
        if (total[site] >= total[g_array_index(ranked, uint32_t, 0)] / SMALLEST_PART)
            g_ptr_array_add(
                lines, describe(sites, site, &(struct view_metric){.self = self, .total = total}));
    }
    return lines;
}
