#include "view/overview_snapshot.h"

#include <string.h>

#include "view/catalogue.h"
#include "view/chart.h"
#include "view/overview.h"
#include "view/process_list.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    LONGEST_SERIES = 60,
    BAR_WIDTH = 12,
    WIDE_BAR_WIDTH = 30,
    WIDE = 110,
    NAME_WIDTH = 16,
    CHANGE_WIDTH = 11,
    /* A kind has its owners listed if it is this part of the whole. */
    LARGE_PART = 10,
    MOST_LISTS = 3,
    LINES_A_LIST = 3,
};

enum {
    RSS,
    SWAP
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

static void print_total(struct output *output, const struct view *owners)
{
    int64_t swap = owners->metrics[SWAP].total[0];
    style_print(output, STYLE_STRONG, "%11s",
                style_amount(UNIT_BYTES, owners->metrics[RSS].total[0], false).text);
    style_print(output, STYLE_PLAIN, "  in RAM");
    if (owners->snapshot_count)
        style_print(output, STYLE_PLAIN, " at the end (%s)",
                    style_amount(UNIT_BYTES, view_series_change(owners, 0), true).text);
    if (swap > 0)
        style_print(output, STYLE_PLAIN, ", and %s in swap",
                    style_amount(UNIT_BYTES, swap, false).text);
    g_string_append_c(output->text, '\n');
}

static void print_kind(struct output *output, const struct view *owners, uint32_t node)
{
    const int64_t *totals = owners->metrics[RSS].total;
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
    const int64_t *totals = owners->metrics[RSS].total;
    size_t lists = owners->snapshot_count && !output->limit ? 1 : MOST_LISTS;
    for (size_t i = 0; lists && i < ranked->len; i++) {
        uint32_t node = g_array_index(ranked, uint32_t, i);
        enum kind kind = kind_find(view_frame_of(owners, node)->name);
        if (kind == KIND_HEAP_FREE)
            node = view_find_child(owners, node, HOLES_LABEL);
        if (!node || !kinds[kind].owners || totals[node] < totals[0] / LARGE_PART)
            continue;
        site_list_print_below(output, owners, node,
                              (struct site_list){kinds[kind].owners, RSS, LINES_A_LIST}, shown);
        lists--;
    }
}

static void print_ending(struct output *output, const struct view *owners, struct heap_figures heap,
                         size_t gone)
{
    g_string_append_c(output->text, '\n');
    verdict_print(output, owners, heap);
    g_autofree char *text = g_strdup_printf(
        "%zu process%s ended before the last snapshot, and count%s only in the chart", gone,
        gone == 1 ? "" : "es", gone == 1 ? "s" : "");
    if (gone)
        style_paragraph(output, STYLE_STRONG, "note", text);
    style_notes(output, owners->notes, true);
}

gboolean snapshot_overview_write(const struct query *base, struct output *output, GError **error)
{
    struct query query = *base;
    query.series_length = LONGEST_SERIES;
    OWNED(selection) selection = selection_new(&query, error);
    int64_t totals[LONGEST_SERIES] = {0};
    size_t gone = 0;
    if (!selection || !sum_series(selection, totals, &gone, error))
        return FALSE;
    selection_add_metric(selection, *metric_find("swap"));
    struct tree_cache cache = {0};
    OWNED(view) owners = sites_build(selection, &cache, error);
    tree_cache_clear(&cache);
    struct heap_figures heap = {0};
    size_t count = owners ? owners->snapshot_count : 0;
    if (!owners ||
        !gather_heap(base, count ? owners->snapshots[count - 1].number : 0, &heap, error))
        return FALSE;

    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autoptr(GArray) ranked = view_rank_children(owners, 0, owners->metrics[RSS].total);
    print_total(output, owners);
    if (count)
        chart_series(output, owners->snapshots, totals, count, metric_find("rss"));
    print_kinds(output, owners, ranked);
    if (count)
        growth_print(output, owners, shown);
    print_owners(output, owners, ranked, shown);
    if (!process_list_print(output, selection, owners->metrics[RSS].total[0], error))
        return FALSE;
    print_ending(output, owners, heap, gone);
    site_list_advise(output, shown);
    return TRUE;
}
