#include "view/table.h"

#include "base/suggest.h"
#include "profile/metric.h"

static size_t count_columns(const struct table_column *columns)
{
    size_t count = 0;
    while (columns[count].name || columns[count].heading)
        count++;
    return count;
}

struct table *table_new(const struct table_column *columns)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){columns, count_columns(columns), g_ptr_array_new_with_free_func(g_free),
                            g_string_chunk_new(4096)};
    return table;
}

void table_free(struct table *table)
{
    g_ptr_array_unref(table->rows);
    g_string_chunk_free(table->text);
    g_free(table);
}

void table_add_row(struct table *table, const struct cell *cells)
{
    struct cell *row = g_memdup2(cells, table->column_count * sizeof *cells);
    for (size_t i = 0; i < table->column_count; i++)
        if (row[i].text)
            row[i].text = g_string_chunk_insert(table->text, row[i].text);
    g_ptr_array_add(table->rows, row);
}

bool cell_is_unknown(enum cell_type type, const struct cell *cell)
{
    return type <= CELL_JSON ? !cell->text : type != CELL_ADDRESS && cell->number == METRIC_UNKNOWN;
}

gboolean table_order_parse(const struct table_column *columns, const char *text,
                           struct table_order *order, GError **error)
{
    bool has_sign = *text == '+' || *text == '-';
    const char *name = text + has_sign;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0, count = count_columns(columns); i < count; i++) {
        const struct table_column *column = &columns[i];
        if (!column->name || column->type == CELL_JSON)
            continue;
        if (g_ascii_strcasecmp(column->name, name) == 0 ||
            (column->heading && g_ascii_strcasecmp(column->heading, name) == 0)) {
            *order = (struct table_order){i, has_sign ? *text == '-' : column->type >= CELL_COUNT};
            return TRUE;
        }
        g_ptr_array_add(names, (void *)column->name);
    }
    return fail_unknown(error, "column", name, names);
}

struct sorting {
    struct table_order order;
    enum cell_type type;
};

static int compare_known(enum cell_type type, const struct cell *a, const struct cell *b)
{
    if (type == CELL_TEXT)
        return g_ascii_strcasecmp(a->text, b->text);
    if (a->number == b->number)
        return 0;
    bool is_less =
        type == CELL_ADDRESS ? (uint64_t)a->number < (uint64_t)b->number : a->number < b->number;
    return is_less ? -1 : 1;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct cell *a = *(struct cell *const *)left + sorting->order.column;
    const struct cell *b = *(struct cell *const *)right + sorting->order.column;
    bool a_unknown = cell_is_unknown(sorting->type, a);
    bool b_unknown = cell_is_unknown(sorting->type, b);
    if (a_unknown || b_unknown)
        return a_unknown - b_unknown;
    return sorting->order.descending ? compare_known(sorting->type, b, a)
                                     : compare_known(sorting->type, a, b);
}

void table_sort(struct table *table, struct table_order order)
{
    struct sorting sorting = {order, table->columns[order.column].type};
    g_ptr_array_sort_with_data(table->rows, compare_rows, &sorting);
}
