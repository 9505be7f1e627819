#include "view/overview_maps.h"

#include "view/overview.h"
#include "view/style.h"

enum {
    DEFAULT_ROWS = 15
};

/* All but the last are named after their metric. */
static const struct table_column columns[] = {
    {"vm", "vm", CELL_BYTES, .drop_order = 3},
    {"rss", "rss", .type = CELL_BYTES},
    {"pss", "pss", CELL_BYTES, .drop_order = 1},
    {"private_dirty", "p.dirty", CELL_BYTES, .drop_order = 2},
    {"private_clean", "p.clean", CELL_BYTES, .drop_order = 5},
    {"shared_dirty", "s.dirty", CELL_BYTES, .drop_order = 7},
    {"shared_clean", "s.clean", CELL_BYTES, .drop_order = 6},
    {"swap", "swap", CELL_BYTES, .drop_order = 4},
    {"name", "name", CELL_TEXT, 0, 28, table_shorten_path},
    {0},
};

enum {
    NAME_COLUMN = G_N_ELEMENTS(columns) - 2
};

static void add_node(struct table *table, const struct view *view, uint32_t node)
{
    struct cell row[NAME_COLUMN + 1] = {
        [NAME_COLUMN] = {.text = node ? view_frame_of(view, node)->label : "total"}};
    for (size_t i = 0; i < NAME_COLUMN; i++)
        row[i].number = view_total(view, columns[i].name, node);
    table_add_row(table, row);
}

struct table *maps_overview_table_new(const struct view *view)
{
    struct table *table = table_new(columns);
    for (uint32_t node = 0; node < view->node_count; node++)
        add_node(table, view, node);
    struct table_order order;
    table_order_parse(columns, view_total(view, "rss", 0) == METRIC_UNKNOWN ? "vm" : "rss", &order,
                      NULL);
    table_sort(table, order);
    return table;
}

gboolean maps_overview_write(const struct query *query, struct output *output, GError **error)
{
    struct query whole = *query;
    whole.all_metrics = true;
    OWNED(view) view = query_run(&whole, error);
    if (!view)
        return FALSE;
    OWNED(table) table = maps_overview_table_new(view);
    style_heading(output, view);
    output->limit = output_limit(output, DEFAULT_ROWS);
    table_write(table, TABLE_TEXT, output);
    for (size_t i = 0; i < view->notes->len; i++) {
        const struct view_note *note = &g_array_index(view->notes, struct view_note, i);
        if (note->kind == NOTE_HINT)
            style_paragraph(output, STYLE_STRONG, view_note_kind_name(note->kind), note->text);
    }
    return TRUE;
}
