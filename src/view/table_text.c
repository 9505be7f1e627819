#include "view/table_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/style.h"

enum {
    GAP = 2
};

struct layout {
    const struct table *table;
    size_t *widths;      /* for each column; 0 if it is not shown */
    size_t *drop_orders; /* a column in which nothing is known goes before the others */
    GString *cell;       /* the one that was formatted last */
};

void table_shorten_path(GString *text, size_t width)
{
    const char *slash = *text->str == '/' ? strrchr(text->str, '/') : NULL;
    if (!slash || text_width(text->str) <= width) {
        text_elide_middle(text, width);
        return;
    }
    g_autofree char *base = g_strdup(slash);
    g_string_truncate(text, slash - text->str);
    text_elide_end(text, width > text_width(base) ? width - text_width(base) : 1);
    text_elide_end(g_string_append(text, base), width);
}

static void append_cell(GString *out, enum cell_type type, const struct cell *cell)
{
    static const enum unit units[] = {[CELL_COUNT] = UNIT_COUNT,
                                      [CELL_BYTES] = UNIT_BYTES,
                                      [CELL_NANOSECONDS] = UNIT_NANOSECONDS};
    if (cell->text)
        text_append_terminal(out, cell->text);
    else if (cell_is_unknown(type, cell))
        g_string_append_c(out, '?');
    else if (type == CELL_BOOLEAN)
        g_string_append(out, cell->number ? "yes" : "no");
    else if (type == CELL_ADDRESS)
        g_string_append_printf(out, "%" PRIx64, (uint64_t)cell->number);
    else if (type == CELL_PERMILLE)
        g_string_append_printf(out, "%.1f%%", (double)cell->number / 10);
    else if (type == CELL_ID || !cell->number)
        text_append_integer(out, cell->number);
    else
        g_string_append(out, unit_format(units[type], cell->number).text);
}

/* A NULL `row` stands for the headings, here and below. */
static void format_cell(const struct layout *layout, const struct cell *row, size_t index)
{
    const struct table_column *column = &layout->table->columns[index];
    g_string_assign(layout->cell, row ? "" : column->heading);
    if (row)
        append_cell(layout->cell, column->type, &row[index]);
}

static void measure(const struct layout *layout, size_t count)
{
    const struct table *table = layout->table;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        if (!column->heading)
            continue;
        size_t width = MAX(text_width(column->heading), column->shorten ? 0 : column->least_width);
        bool is_known = false;
        for (size_t j = 0; j < count; j++) {
            const struct cell *row = table->rows->pdata[j];
            is_known |= !cell_is_unknown(column->type, &row[i]);
            format_cell(layout, row, i);
            size_t cell_width = text_width(layout->cell->str);
            width = MAX(width, cell_width);
        }
        layout->widths[i] = width;
        layout->drop_orders[i] =
            column->drop_order + (is_known || !column->drop_order ? 0 : UINT8_MAX);
    }
}

static size_t least_width(const struct layout *layout, size_t index)
{
    const struct table_column *column = &layout->table->columns[index];
    return column->shorten ? MIN(column->least_width, layout->widths[index])
                           : layout->widths[index];
}

static size_t least_line_width(const struct layout *layout)
{
    size_t width = 0;
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->widths[i])
            width += (width ? GAP : 0) + least_width(layout, i);
    return width;
}

static bool drop_a_column(const struct layout *layout)
{
    size_t chosen = 0, highest = 0;
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->widths[i] && layout->drop_orders[i] > highest)
            highest = layout->drop_orders[chosen = i];
    if (highest)
        layout->widths[chosen] = 0;
    return highest;
}

/* Room that is left over goes to the columns that were shortened, from the right. */
static void fit(const struct layout *layout, size_t room)
{
    while (least_line_width(layout) > room && drop_a_column(layout))
        continue;
    size_t needed = least_line_width(layout), spare = room - MIN(room, needed);
    for (size_t i = layout->table->column_count; i-- > 0;) {
        size_t least = least_width(layout, i), extra = MIN(spare, layout->widths[i] - least);
        layout->widths[i] = least + extra;
        spare -= extra;
        if (needed > room && layout->table->columns[i].shorten && layout->widths[i]) {
            size_t cut = MIN(needed - room, layout->widths[i] - 1);
            layout->widths[i] -= cut;
            needed -= cut;
        }
    }
}

static enum style style_of(enum cell_type type, const struct cell *cell)
{
    if (!cell)
        return STYLE_STRONG;
    if (cell_is_unknown(type, cell) || (type >= CELL_COUNT && !cell->number))
        return STYLE_FAINT;
    return type == CELL_BOOLEAN && !cell->number ? STYLE_WARNING : STYLE_PLAIN;
}

static void write_row(const struct layout *layout, const struct cell *row, struct output *output)
{
    size_t owed = 0; /* spaces, which are written only if something follows them */
    for (size_t i = 0; i < layout->table->column_count; i++) {
        const struct table_column *column = &layout->table->columns[i];
        if (!layout->widths[i])
            continue;
        format_cell(layout, row, i);
        if (column->shorten)
            column->shorten(layout->cell, layout->widths[i]);
        size_t padding = layout->widths[i] - text_width(layout->cell->str);
        bool is_left_aligned = column->type <= CELL_BOOLEAN;
        owed += is_left_aligned ? 0 : padding;
        if (layout->cell->len) {
            for (; owed; owed--)
                g_string_append_c(output->text, ' ');
            style_print(output, style_of(column->type, row ? &row[i] : NULL), "%s",
                        layout->cell->str);
        }
        owed += GAP + (is_left_aligned ? padding : 0);
    }
    g_string_append_c(output->text, '\n');
}

static char *list_dropped(const struct layout *layout)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->table->columns[i].heading && !layout->widths[i])
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   layout->table->columns[i].heading);
    return g_string_free(list, !list->len);
}

char *table_text_write(const struct table *table, size_t count, bool with_headings,
                       struct output *output)
{
    g_autofree size_t *widths = g_new0(size_t, table->column_count);
    g_autofree size_t *drop_orders = g_new0(size_t, table->column_count);
    g_autoptr(GString) cell = g_string_new(NULL);
    struct layout layout = {table, widths, drop_orders, cell};
    measure(&layout, count);
    if (output->width)
        fit(&layout, output->width);
    if (with_headings)
        write_row(&layout, NULL, output);
    for (size_t i = 0; i < count && output_drain(output); i++)
        write_row(&layout, table->rows->pdata[i], output);
    return list_dropped(&layout);
}
