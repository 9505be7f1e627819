/* A table in each format. The layout of text is in table_text.c. */
#include <inttypes.h>

#include "base/suggest.h"
#include "base/text.h"
#include "view/style.h"
#include "view/table_text.h"

const char *const table_format_names[] = {
    [TABLE_TEXT] = "text", [TABLE_JSON] = "json", [TABLE_CSV] = "csv", NULL};

gboolean table_format_parse(const char *name, enum table_format *format, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*format = 0; table_format_names[*format]; ++*format) {
        if (g_ascii_strcasecmp(table_format_names[*format], name) == 0)
            return TRUE;
        g_ptr_array_add(names, (void *)table_format_names[*format]);
    }
    return fail_unknown(error, "format", name, names);
}

static void append_json(GString *out, enum cell_type type, const struct cell *cell)
{
    if (cell_is_unknown(type, cell))
        g_string_append(out, "null");
    else if (type == CELL_TEXT)
        text_append_json(out, cell->text);
    else if (type == CELL_JSON)
        g_string_append(out, cell->text);
    else if (type == CELL_BOOLEAN)
        g_string_append(out, cell->number ? "true" : "false");
    else if (type == CELL_ADDRESS)
        g_string_append_printf(out, "%" PRIu64, (uint64_t)cell->number);
    else if (type == CELL_PERMILLE)
        g_string_append_printf(out, "%.1f", (double)cell->number / 10);
    else
        text_append_integer(out, cell->number);
}

/* A spreadsheet would round an address in decimal to 15 digits. */
static void append_csv(GString *out, enum cell_type type, const struct cell *cell)
{
    if (cell_is_unknown(type, cell))
        return;
    if (type <= CELL_JSON)
        text_append_csv(out, cell->text);
    else if (type == CELL_ADDRESS)
        g_string_append_printf(out, "0x%" PRIx64, (uint64_t)cell->number);
    else
        append_json(out, type, cell);
}

typedef void cell_writer(GString *out, enum cell_type type, const struct cell *cell);

static void append_fields(GString *out, const char *separator, const struct table *table,
                          const struct cell *row, cell_writer *write)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].name)
            continue;
        g_string_append(g_string_append(out, separator), table->columns[i].name);
        write(g_string_append(out, "\":"), table->columns[i].type, &row[i]);
        separator = ",\"";
    }
}

static void append_object(GString *out, const struct table *table, const struct cell *row)
{
    append_fields(out, "{\"", table, row, append_json);
    g_string_append_c(out, '}');
}

/* With a NULL `row`, the line of names. */
static void append_csv_line(GString *out, const struct table *table, const struct cell *row)
{
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].name)
            continue;
        g_string_append(out, separator);
        if (row)
            append_csv(out, table->columns[i].type, &row[i]);
        else
            g_string_append(out, table->columns[i].name);
        separator = ",";
    }
    g_string_append_c(out, '\n');
}

static void write_csv(const struct table *table, size_t count, bool with_names,
                      struct output *output)
{
    if (with_names)
        append_csv_line(output->text, table, NULL);
    for (size_t i = 0; i < count && output_drain(output); i++)
        append_csv_line(output->text, table, table->rows->pdata[i]);
}

static void write_objects(const struct table *table, size_t count, const char *separator,
                          struct output *output)
{
    for (size_t i = 0; i < count && output_drain(output); i++)
        append_object(g_string_append(output->text, i ? separator : ""), table,
                      table->rows->pdata[i]);
}

static void write_text(const struct table *table, size_t count, struct output *output)
{
    g_autofree char *dropped = table_text_write(table, count, true, output);
    if (count < table->rows->len) {
        style_print(output, STYLE_FAINT, "[%zu more, which --limit 0 shows]",
                    table->rows->len - count);
        g_string_append_c(output->text, '\n');
    }
    if (dropped)
        style_paragraph(output, STYLE_FAINT, "in a wider terminal", dropped);
}

void table_write(const struct table *table, enum table_format format, struct output *output)
{
    size_t count = MIN(table->rows->len, output_limit(output, OUTPUT_NO_LIMIT));
    if (format == TABLE_TEXT) {
        write_text(table, count, output);
    } else if (format == TABLE_CSV) {
        write_csv(table, count, true, output);
    } else {
        g_string_append(output->text, "[\n");
        write_objects(table, count, ",\n", output);
        g_string_append(output->text, "\n]\n");
    }
}

void table_write_part(const struct table *table, enum table_format format, bool is_first,
                      struct output *output)
{
    if (format == TABLE_TEXT) {
        g_free(table_text_write(table, table->rows->len, is_first, output));
    } else if (format == TABLE_CSV) {
        write_csv(table, table->rows->len, is_first, output);
    } else {
        write_objects(table, table->rows->len, "\n", output);
        g_string_append_c(output->text, '\n');
    }
}

char *table_as_json(const struct table *table)
{
    struct output output = {.text = g_string_new("[")};
    write_objects(table, table->rows->len, ",", &output);
    return g_string_free(g_string_append_c(output.text, ']'), FALSE);
}

static void append_for_page(GString *out, enum cell_type type, const struct cell *cell)
{
    if (type == CELL_ADDRESS)
        g_string_append_printf(out, "\"0x%" PRIx64 "\"", (uint64_t)cell->number);
    else
        append_json(out, type, cell);
}

void table_append_answer_row(GString *json, const struct table *table, const struct table *beside,
                             size_t index)
{
    append_fields(json, "{\"", table, table->rows->pdata[index], append_for_page);
    if (beside)
        append_fields(json, ",\"", beside, beside->rows->pdata[index], append_for_page);
    g_string_append_c(json, '}');
}

void table_append_answer(GString *json, const struct table *table, const struct table *beside)
{
    g_string_append_c(json, '[');
    for (size_t i = 0; i < table->rows->len; i++)
        table_append_answer_row(g_string_append(json, i ? ",\n" : ""), table, beside, i);
    g_string_append_c(json, ']');
}
