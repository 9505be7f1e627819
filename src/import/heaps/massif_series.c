#include "import/heaps/massif_series.h"

#include <inttypes.h>

#include "import/heaps/rows.h"

struct changes {
    struct column_writer nodes, amounts;
    int64_t last_node;
};

static void add_changes(struct changes *changes, const GArray *rows, const uint32_t *leaves,
                        int sign)
{
    for (size_t i = 0; i < rows->len; i++) {
        const struct heap_row *row = &g_array_index(rows, struct heap_row, i);
        column_writer_add(&changes->nodes, leaves[row->node] - changes->last_node);
        column_writer_add(&changes->amounts, sign * row->figures[FIGURE_LIVE]);
        changes->last_node = leaves[row->node];
    }
}

static void add_timeline(const GArray *snapshots, const struct heap_target *target)
{
    const struct massif_snapshot *all = (const struct massif_snapshot *)snapshots->data;
    struct column_writer times = {0}, totals = {0}, counts = {0};
    struct changes changes = {0};
    for (size_t i = 0; i < snapshots->len; i++) {
        size_t before = changes.nodes.count;
        if (i)
            add_changes(&changes, all[i - 1].rows, target->leaves, -1);
        add_changes(&changes, all[i].rows, target->leaves, 1);
        column_writer_add(&times, all[i].time);
        column_writer_add(&totals, all[i].total);
        column_writer_add(&counts, (int64_t)(changes.nodes.count - before));
    }
    recording_add_timeline(
        target->recording,
        (struct timeline){g_strdup("heap"), g_strdup("live"), 0, target->tree,
                          column_writer_finish(&times), column_writer_finish(&totals),
                          column_writer_finish(&counts), column_writer_finish(&changes.nodes),
                          column_writer_finish(&changes.amounts)});
}

static void add_snapshot(const struct massif_snapshot *snapshot, const struct massif_snapshot *peak,
                         struct heap_target *target)
{
    char *label = g_strdup_printf("massif's %" PRIu64 "%s", snapshot->number,
                                  snapshot->is_peak ? ", the peak" : "");
    target->snapshot =
        recording_add_snapshot(target->recording, (struct snapshot){snapshot->time, label});
    g_autoptr(GArray) rows = g_array_copy(snapshot->rows);
    for (size_t i = 0; peak && i < peak->rows->len; i++) {
        const struct heap_row *row = &g_array_index(peak->rows, struct heap_row, i);
        struct heap_row added = {row->node, .figures[FIGURE_PEAK] = row->figures[FIGURE_LIVE]};
        g_array_append_val(rows, added);
    }
    heap_rows_store(rows, "heap", 1U << FIGURE_LIVE | (peak ? 1U << FIGURE_PEAK : 0), target);
}

void massif_series_store(GArray *snapshots, const struct stack_tree *stacks,
                         struct recording *recording)
{
    struct heap_target target = {.recording = recording};
    g_autofree uint32_t *leaves = stack_tree_store(stacks, TRIM_WRAPPERS, recording, &target.tree);
    target.leaves = leaves;
    struct massif_snapshot *all = (struct massif_snapshot *)snapshots->data, *peak = NULL;
    g_autoptr(GPtrArray) series = g_ptr_array_new();
    for (struct massif_snapshot *at = all; at < all + snapshots->len; at++) {
        peak = at->is_peak ? at : peak;
        recording->duration = at->time = MAX(at->time, recording->duration);
        struct heap_row whole = {.figures[FIGURE_LIVE] = at->total};
        if (at->rows)
            g_ptr_array_add(series, at);
        else
            at->rows = g_array_append_vals(heap_rows_new(), &whole, 1);
    }
    if (series->len < snapshots->len)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "%u of massif's %u snapshots have stacks%s; its --detailed-freq=1 gives "
                           "them to all",
                           series->len, snapshots->len, series->len ? ", and make the series" : "");
    for (size_t i = series->len ? snapshots->len : 0; i < snapshots->len; i++)
        g_ptr_array_add(series, &all[i]);
    for (size_t i = 0; i < series->len; i++)
        add_snapshot(series->pdata[i], i + 1 == series->len ? peak : NULL, &target);
    if (recording->duration)
        add_timeline(snapshots, &target);
}
