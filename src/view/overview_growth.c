#include "base/text.h"
#include "view/chart.h"
#include "view/growth.h"
#include "view/kinds.h"
#include "view/overview_snapshot.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    MOST_ROWS = 5,
    CHANGE_WIDTH = 11,
    PACE_WIDTH = 15,
    CHART_WIDTH = 12,
};

static void print_row(struct output *output, const struct view *owners, struct growth growth,
                      const struct growth_gains *gains, GPtrArray *shown)
{
    uint32_t site = sites_site_of(owners, growth.node);
    style_print(output, STYLE_ACCENT, "%*s", CHANGE_WIDTH,
                style_amount(UNIT_BYTES, growth.change, true).text);
    style_print(output, growth.shape == GROWTH_STEADY ? STYLE_WARNING : STYLE_FAINT, "%*s  ",
                PACE_WIDTH - 2, growth_describe_pace(growth).text);
    size_t chart = chart_sparkline(output, owners, growth.node, CHART_WIDTH);
    g_autofree char *group = sites_describe_group(owners, owners->nodes[site].parent);
    style_print(output, STYLE_PLAIN, "  %s", group);
    site_list_print_name(output, owners, site, growth.node, &gains->metric,
                         CHANGE_WIDTH + PACE_WIDTH + chart + 2 + text_width(group));
    g_ptr_array_add(shown, (void *)view_frame_of(owners, site));
}

void growth_print(struct output *output, const struct view *owners,
                  const struct leak_summary *leaks, GPtrArray *shown)
{
    g_autoptr(GArray) ranked = growth_rank(owners);
    OWNED(growth_gains) gains = growth_gains_new(owners);
    style_title(output, growth_title(owners, ranked));
    for (size_t i = 0; i < MIN(ranked->len, output_limit(output, MOST_ROWS)); i++) {
        struct growth growth = g_array_index(ranked, struct growth, i);
        uint32_t site = sites_site_of(owners, growth.node);
        print_row(output, owners, growth, gains, shown);
        if (leaks &&
            kind_find(view_frame_of(owners, owners->nodes[site].parent)->name) == KIND_HEAP)
            leaks_print_fate(output, leaks, view_frame_of(owners, site), CHANGE_WIDTH + PACE_WIDTH);
    }
}
