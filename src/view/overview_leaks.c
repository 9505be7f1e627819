#include "view/overview_leaks.h"

#include "base/text.h"
#include "view/catalogue.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    LEAKED,
    LEAKED_COUNT,
    DIRECT,
    INDIRECT,
    SUPPRESSED,
    LEAK_METRICS
};

enum {
    MOST_CHAINS = 3,
    WIDEST_STEP = 40,
    SMALLEST_PART = 10, /* of a site's growth, for a fate to be worth a line */
};

struct leak_summary {
    struct query of_sites, of_holders;
    struct selection *selection;
    struct view *sites, *holders; /* in a series, both have its first and last snapshot */
    struct tree_cache cache;
};

struct leak_summary *leak_summary_new(const struct query *query, GError **error)
{
    static const char *const names[LEAK_METRICS] = {"leaked", "leaked_count", "leaked_direct",
                                                    "leaked_indirect", "suppressed"};
    OWNED(leak_summary) summary = g_new0(struct leak_summary, 1);
    if (!catalogue_has_profile(query->shown.recordings, "holders"))
        return g_steal_pointer(&summary);
    summary->of_sites = *query;
    summary->of_sites.series_length =
        recording_is_snapshots(query->shown.recordings->pdata[0]) ? 2 : 0;
    summary->of_holders = summary->of_sites;
    summary->of_sites.profile = "heap";
    summary->of_sites.metric = names[LEAKED];
    summary->of_holders.profile = "holders";
    summary->of_holders.detail = VIEW_BY_LINE;
    if (!(summary->selection = selection_new(&summary->of_sites, error)))
        return NULL;
    for (size_t i = 0; i < LEAK_METRICS; i++)
        selection_add_metric(summary->selection, *metric_find(names[i]));
    return (summary->sites = sites_build(summary->selection, &summary->cache, error)) &&
                   (summary->holders = query_run(&summary->of_holders, error))
               ? g_steal_pointer(&summary)
               : NULL;
}

void leak_summary_free(struct leak_summary *summary)
{
    g_clear_pointer(&summary->sites, view_free);
    g_clear_pointer(&summary->holders, view_free);
    g_clear_pointer(&summary->selection, selection_free);
    tree_cache_clear(&summary->cache);
    g_free(summary);
}

const struct view *leak_summary_sites(const struct leak_summary *summary)
{
    return summary->sites;
}

/* "root → site → site", down to the node. */
static void print_chain(struct output *output, const struct view *holders, uint32_t node,
                        size_t column)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; node; node = holders->nodes[node].parent) {
        g_autofree char *name = style_name(view_frame_of(holders, node)->name, WIDEST_STEP);
        g_string_prepend(g_string_prepend(text, text->len ? " → " : ""), name);
    }
    text_elide_middle(text, style_room(output, column));
    style_print(output, STYLE_PLAIN, "%s\n", text->str);
}

static void print_holders(struct output *output, const struct view *holders)
{
    const struct view_metric *live = &holders->metrics[0];
    size_t count;
    g_autoptr(GArray) ranked =
        view_rank_nodes(holders, live->self, output_limit(output, MOST_CHAINS), &count);
    if (live->total[0] == METRIC_UNKNOWN || !ranked->len)
        return;
    style_title(output, "Still reachable, by what holds it (--profile holders)");
    for (size_t i = 0; i < ranked->len; i++) {
        uint32_t node = g_array_index(ranked, uint32_t, i);
        style_figures(output, UNIT_BYTES, live->self[node], live->total[0]);
        print_chain(output, holders, node, STYLE_FIGURES_WIDTH);
    }
}

void leaks_print(struct output *output, const struct leak_summary *summary, GPtrArray *shown)
{
    const struct view *sites = summary->sites;
    if (!sites)
        return;
    int64_t blocks = sites->metrics[LEAKED_COUNT].total[0];
    g_autofree char *parts =
        g_strdup_printf("leaked, in %s block%s: %s directly, %s through those",
                        style_total(sites, LEAKED_COUNT).text, blocks == 1 ? "" : "s",
                        style_total(sites, DIRECT).text, style_total(sites, INDIRECT).text);
    style_figure(output, style_total(sites, LEAKED).text, blocks > 0 ? parts : "leaked");
    if (sites->metrics[SUPPRESSED].total[0] > 0)
        style_figure(output, style_total(sites, SUPPRESSED).text, "more is lost, and suppressed");
    site_list_print(output, sites, (struct site_list){"Lost directly", DIRECT, 5}, shown);
    site_list_print(output, sites, (struct site_list){"Lost through those", INDIRECT, 3}, shown);
    print_holders(output, summary->holders);
    g_string_append_c(output->text, '\n');
}

int64_t leaks_newly_lost(const struct leak_summary *summary, const struct view_frame *site)
{
    const struct view *sites = summary->sites;
    int64_t lost = 0;
    for (uint32_t node = 1; node < sites->node_count; node++)
        if (!sites->nodes[node].parent &&
            g_str_equal(view_frame_of(sites, node)->label, site->label))
            lost = MAX(lost, view_series_change(sites, node));
    return lost;
}

void leaks_print_fate(struct output *output, const struct leak_summary *summary,
                      const struct view_frame *site, size_t column)
{
    const struct view *sites = summary->sites, *holders = summary->holders;
    if (!sites || !sites->snapshot_count || !holders->snapshot_count)
        return;
    int64_t lost = leaks_newly_lost(summary, site), held = 0;
    uint32_t holder = 0;
    for (uint32_t node = 1; node < holders->node_count; node++) {
        if (view_series_own_change(holders, node) > held &&
            g_str_equal(view_frame_of(holders, node)->label, site->label)) {
            held = view_series_own_change(holders, node);
            holder = node;
        }
    }
    if (lost > held / SMALLEST_PART)
        style_print(output, STYLE_WARNING, "%*s%s is lost\n", (int)column, "",
                    style_amount(UNIT_BYTES, lost, true).text);
    if (held > lost / SMALLEST_PART) {
        g_autofree char *start = g_strdup_printf("%*s%s is held by ", (int)column, "",
                                                 style_amount(UNIT_BYTES, held, true).text);
        uint32_t above = holders->nodes[holder].parent;
        style_print(output, STYLE_PLAIN, "%s", start);
        print_chain(output, holders, above, text_width(start));
    }
}
