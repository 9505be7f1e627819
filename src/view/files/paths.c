/* Sorted paths with their own bytes: alone, or as CSV. Only a terminal gets them escaped. */
#include <string.h>

#include "base/text.h"
#include "view/files/names.h"
#include "view/files/ranking.h"
#include "view/format.h"

gboolean paths_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    char ending = view->query->paths.ends_with_null ? '\0' : '\n';
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) list = file_set_list(view->files, text);
    for (size_t i = 0; i < list->len && output_drain(output); i++)
        output_append_path(output, g_array_index(list, struct labelled_entry, i).label, ending);
    return TRUE;
}

/* `./` keeps a spreadsheet from running a relative path, which still names the same file. */
static void append_path_field(struct output *output, const char *path)
{
    g_autoptr(GString) field = g_string_new(strspn(path, "=+-@ \t\r") ? "./" : "");
    if (output->is_terminal)
        text_append_terminal(field, path);
    else
        g_string_append(field, path);
    const char *quote = strpbrk(field->str, ",\"\r\n") ? "\"" : "";
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append(g_string_append(g_string_append(output->text, quote), field->str), quote);
}

gboolean file_csv_write(const struct view *view, struct output *output,
                        GError **error G_GNUC_UNUSED)
{
    const struct file_set *set = view->files;
    enum unit unit = view->metrics[0].unit;
    g_autofree uint32_t *rows = g_new(uint32_t, set->count);
    for (uint32_t entry = 0; entry < set->count; entry++)
        rows[entry] = entry;
    struct file_ranking ranking = {set, set->wanted, rows, unit == UNIT_COUNT,
                                   .limit = output_limit(output, OUTPUT_NO_LIMIT)};
    file_ranking_fill(&ranking);
    g_autoptr(GArray) largest = ranking.largest;
    g_autoptr(GString) label = g_string_new(NULL);
    g_string_append(output->text, "name,self,total,unit\n");
    for (size_t i = 0; i < largest->len && output_drain(output); i++) {
        const struct file_row *row = &g_array_index(largest, struct file_row, i);
        int64_t value = unit == UNIT_COUNT ? row->amount.count : row->amount.size;
        append_path_field(output, file_set_label(set, NO_ENTRY, row->entry, label));
        csv_append_number(output->text, value);
        csv_append_number(output->text, value);
        g_string_append_printf(output->text, ",%s\n", unit_name(unit));
    }
    return TRUE;
}
