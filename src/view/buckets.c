/* Buckets as an indented table. A series has a column for each snapshot, or else a small chart. */
#include <string.h>

#include "base/text.h"
#include "view/chart.h"
#include "view/format.h"
#include "view/style.h"

enum {
    INDENT = 2,
    GAP = 2,
    SHARE_WIDTH = 7,
    WIDEST_NAME = 60,
    /* Names are shortened down to this, before columns give way to a chart. */
    NARROWEST_NAME = 24,
    WIDEST_CHART = 40,
};

struct line {
    uint32_t node, depth;
};

struct table {
    const struct view *view;
    struct output *output;
    size_t name_width, cell_width;
    size_t chart_width; /* 0 if each snapshot has its column */
};

static GArray *list_lines(const struct view *view)
{
    g_autofree bool *filled = view_find_filled(view);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    OWNED(view_walk) walk = view_walk_new(view, VIEW_LARGEST_FIRST);
    while (view_walk_next(walk))
        if (!walk->leaving && filled[walk->node])
            g_array_append_vals(lines, &(struct line){walk->node, walk->depth}, 1);
    return lines;
}

static struct unit_text amount_at(const struct view *view, size_t column, uint32_t node)
{
    return style_amount(view->metrics[0].unit, view->metrics[column].total[node],
                        view->compared && !column);
}

static void measure(struct table *table, const GArray *lines)
{
    const struct view *view = table->view;
    for (size_t i = 0; i < lines->len; i++) {
        struct line line = g_array_index(lines, struct line, i);
        g_autofree char *name = text_for_terminal(view_frame_of(view, line.node)->label);
        table->name_width = MAX(table->name_width, INDENT * line.depth + text_width(name));
        for (size_t column = 0; column < view_column_count(view); column++)
            table->cell_width =
                MAX(table->cell_width, GAP + text_width(amount_at(view, column, line.node).text));
    }
    size_t used = table->cell_width + SHARE_WIDTH;
    size_t columns = view->snapshot_count * table->cell_width;
    size_t width = table->output->width;
    if (!width)
        return;
    if (columns && MIN(table->name_width, NARROWEST_NAME) + used + columns > width) {
        table->chart_width = MIN(view->snapshot_count, MIN(width / 4, WIDEST_CHART));
        columns = 2 * table->cell_width + GAP + table->chart_width;
    }
    table->name_width =
        MIN(MIN(table->name_width, WIDEST_NAME), style_room(table->output, used + columns));
}

static bool has_column(const struct table *table, size_t snapshot)
{
    return !table->chart_width || snapshot == 0 || snapshot == table->view->snapshot_count - 1;
}

static void print_header(const struct table *table)
{
    const struct view *view = table->view;
    int cell = (int)table->cell_width;
    style_print(table->output, STYLE_STRONG, "%-*s%*s%*s", (int)table->name_width, "bucket", cell,
                view->compared ? "change" : "total", SHARE_WIDTH, view->compared ? "" : "%");
    for (size_t i = 0; i < view->snapshot_count; i++) {
        g_autofree char *label = g_strdup_printf("@%u", view->snapshots[i].number);
        int chart = i && table->chart_width ? GAP + (int)table->chart_width : 0;
        if (has_column(table, i))
            style_print(table->output, STYLE_STRONG, "%*s", chart + cell, label);
    }
    g_string_append_c(table->output->text, '\n');
}

static void print_line(const struct table *table, struct line line)
{
    const struct view *view = table->view;
    struct output *output = table->output;
    const int64_t *totals = view->metrics[0].total;
    size_t indent = MIN(INDENT * line.depth, table->name_width - MIN(table->name_width, 4));
    size_t room = table->name_width - indent;
    g_autofree char *name = style_name(view_frame_of(view, line.node)->label, room);
    style_print(output, line.depth < 2 ? STYLE_STRONG : STYLE_PLAIN, "%*s%s%*s", (int)indent, "",
                name, (int)(room - MIN(room, text_width(name))), "");
    style_right(output, STYLE_ACCENT, table->cell_width, amount_at(view, 0, line.node).text);
    style_print(output, STYLE_FAINT, "%*s", SHARE_WIDTH,
                style_share(totals[line.node], view->compared ? 0 : totals[0]).text);
    for (size_t i = 0; i < view->snapshot_count; i++) {
        if (has_column(table, i))
            style_right(output, STYLE_PLAIN, table->cell_width,
                        amount_at(view, view->metric_count + i, line.node).text);
        if (i == 0 && table->chart_width) {
            style_print(output, STYLE_PLAIN, "%*s", GAP, "");
            chart_sparkline(output, view, line.node, table->chart_width);
        }
    }
    g_string_append_c(output->text, '\n');
}

gboolean buckets_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) lines = list_lines(view);
    size_t omitted = lines->len - MIN(lines->len, output_limit(output, OUTPUT_NO_LIMIT));
    g_array_set_size(lines, lines->len - omitted);
    struct table table = {view, output, strlen("bucket"), GAP + strlen("change"), 0};
    measure(&table, lines);
    style_heading(output, view);
    print_header(&table);
    for (size_t i = 0; i < lines->len && output_drain(output); i++)
        print_line(&table, g_array_index(lines, struct line, i));
    if (omitted)
        style_print(output, STYLE_PLAIN, "[%zu more]\n", omitted);
    return TRUE;
}
