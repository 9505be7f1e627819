#include "view/overview_snapshot.h"

#include "view/chart.h"
#include "view/overview.h"
#include "view/process_list.h"
#include "view/site_list.h"
#include "view/style.h"

enum {
    BAR_WIDTH = 12,
    WIDE_BAR_WIDTH = 30,
    WIDE = 110,
    NAME_WIDTH = 16,
    CHANGE_WIDTH = 11,
    MOST_LISTS = 3,
    LINES_A_LIST = 3,
};

static void print_total(struct output *output, const struct view *owners)
{
    int64_t swap = owners->metrics[SUMMARY_SWAP].total[0];
    style_print(output, STYLE_STRONG, "%11s",
                style_amount(UNIT_BYTES, owners->metrics[SUMMARY_RSS].total[0], false).text);
    style_print(output, STYLE_PLAIN, "  in RAM");
    if (owners->snapshot_count)
        style_print(output, STYLE_PLAIN, " at the end (%s)",
                    style_amount(UNIT_BYTES, view_series_change(owners, 0), true).text);
    if (view_total(owners, "copied", 0) != METRIC_UNKNOWN)
        style_print(output, STYLE_PLAIN, ", counting shared pages in each process");
    if (swap > 0)
        style_print(output, STYLE_PLAIN, ", and %s in swap",
                    style_amount(UNIT_BYTES, swap, false).text);
    g_string_append_c(output->text, '\n');
}

static void print_kind(struct output *output, const struct view *owners, uint32_t node)
{
    const int64_t *totals = owners->metrics[SUMMARY_RSS].total;
    const char *label = view_frame_of(owners, node)->name;
    size_t bar = output->width >= WIDE ? WIDE_BAR_WIDTH : BAR_WIDTH;
    size_t change = owners->snapshot_count ? CHANGE_WIDTH : 0;
    if (change)
        bar /= 2;
    style_figures(output, UNIT_BYTES, totals[node], totals[0]);
    chart_bar(output, totals[node], totals[0], bar);
    if (change) {
        int64_t value = view_series_change(owners, node);
        style_print(output, STYLE_PLAIN, "%*s", CHANGE_WIDTH,
                    value ? style_amount(UNIT_BYTES, value, true).text : "");
    }
    g_autofree char *name = style_name(label, NAME_WIDTH - 1);
    g_autofree char *meaning =
        style_name(kinds[kind_find(label)].meaning,
                   style_room(output, STYLE_FIGURES_WIDTH + bar + change + 2 + NAME_WIDTH - 1));
    style_print(output, STYLE_PLAIN, "  %-*s", NAME_WIDTH - 1, name);
    style_print(output, STYLE_FAINT, "%s", meaning);
    g_string_append_c(output->text, '\n');
}

static void print_kinds(struct output *output, const struct view *owners, const GArray *ranked)
{
    style_title(output, owners->snapshot_count ? "What it is made of, and the change in each kind"
                                               : "What it is made of");
    for (size_t i = 0; i < ranked->len; i++)
        print_kind(output, owners, g_array_index(ranked, uint32_t, i));
}

static void print_owners(struct output *output, const struct view *owners, const GArray *ranked,
                         GPtrArray *shown)
{
    size_t lists = owners->snapshot_count && !output->limit ? 1 : MOST_LISTS;
    for (size_t i = 0; lists && i < ranked->len; i++) {
        uint32_t node = g_array_index(ranked, uint32_t, i);
        enum kind kind = kind_find(view_frame_of(owners, node)->name);
        node = snapshot_owners_group(owners, node);
        if (!node)
            continue;
        site_list_print_below(output, owners, node,
                              (struct site_list){kinds[kind].owners, SUMMARY_RSS, LINES_A_LIST},
                              shown);
        lists--;
    }
}

static void print_ending(struct output *output, const struct snapshot_summary *summary,
                         const struct leak_summary *leaks)
{
    g_string_append_c(output->text, '\n');
    verdict_print(output, summary->owners, summary->heap);
    g_autoptr(GPtrArray) causes = growth_explain(summary, leaks);
    for (size_t i = 0; i < causes->len; i++)
        style_paragraph(output, STYLE_STRONG, "growth", causes->pdata[i]);
    if (summary->absence)
        style_paragraph(output, STYLE_STRONG, "note", summary->absence);
    style_notes(output, summary->owners->notes, true);
}

gboolean snapshot_overview_write(const struct query *base, struct output *output, GError **error)
{
    OWNED(snapshot_summary) summary = snapshot_summary_new(base, error);
    if (!summary)
        return FALSE;
    const struct view *owners = summary->owners;
    size_t count = owners->snapshot_count;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autoptr(GArray) ranked = view_rank_children(owners, 0, owners->metrics[SUMMARY_RSS].total);
    OWNED(leak_summary) leaks = leak_summary_new(base, error);
    if (!leaks)
        return FALSE;
    leaks_print(output, leaks, shown);
    print_total(output, owners);
    if (count)
        chart_series(output, owners->snapshots, summary->totals, count, metric_find("rss"));
    print_kinds(output, owners, ranked);
    if (count)
        growth_print(output, owners, leaks, shown);
    print_owners(output, owners, ranked, shown);
    copies_print(output, owners, shown);
    if (!process_list_print(output, summary->selection, owners->metrics[SUMMARY_RSS].total[0],
                            error) ||
        !overview_write_buckets(base, output, error))
        return FALSE;
    print_ending(output, summary, leaks);
    site_list_advise(output, shown);
    return TRUE;
}

char *snapshot_overview_suggest(const GPtrArray *recordings)
{
    const GArray *profiles = ((const struct recording *)recordings->pdata[0])->profiles;
    for (size_t i = 0; i < profiles->len; i++)
        if (profile_find_metric(&g_array_index(profiles, struct profile, i), "copied"))
            return g_strdup("--metric copied --format tree");
    return NULL;
}
