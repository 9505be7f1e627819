#include "base/text.h"
#include "view/overview_snapshot.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    MOST_ROWS = 5
};

void copies_print(struct output *output, const struct view *owners, GPtrArray *shown)
{
    const struct view_metric *copied = view_find_metric(owners, "copied");
    if (!copied || copied->total[0] <= 0)
        return;
    g_autofree int64_t *of_sites = g_new0(int64_t, owners->node_count);
    for (uint32_t node = 1; node < owners->node_count; node++)
        if (sites_is_site(owners, node))
            of_sites[node] = copied->total[node];
    size_t count;
    g_autoptr(GArray) ranked = view_rank_nodes(
        owners, of_sites, MIN(output_limit(output, MOST_ROWS), owners->node_count), &count);
    g_autofree char *title =
        g_strdup_printf("What broke the sharing: a typical worker has copied %s (--metric copied)",
                        style_amount(UNIT_BYTES, copied->total[0], false).text);
    style_title(output, title);
    for (size_t i = 0; i < ranked->len; i++) {
        uint32_t site = g_array_index(ranked, uint32_t, i);
        g_autofree char *group = sites_describe_group(owners, owners->nodes[site].parent);
        style_figures(output, UNIT_BYTES, of_sites[site], copied->total[0]);
        style_print(output, STYLE_PLAIN, "%s", group);
        site_list_print_name(output, owners, site, site, copied,
                             STYLE_FIGURES_WIDTH + text_width(group));
        g_ptr_array_add(shown, (void *)view_frame_of(owners, site));
    }
}
