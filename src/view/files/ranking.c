#include "view/files/ranking.h"

#include <string.h>

#include "base/text.h"
#include "view/files/folding.h"
#include "view/files/names.h"
#include "view/format.h"
#include "view/style.h"

enum {
    DEFAULT_ROWS = 30,
    AMOUNT_WIDTH = 11,
    COUNT_WIDTH = 8,
};

static int compare_rows(const void *left, const void *right, void *data)
{
    const struct file_ranking *ranking = data;
    const struct file_row *a = left, *b = right;
    int64_t sizes = view_magnitude(b->amount.size) - view_magnitude(a->amount.size);
    int64_t counts = ABS(b->amount.count) - ABS(a->amount.count);
    int64_t order = ranking->by_count ? counts ?: sizes : sizes ?: counts;
    if (order)
        return order > 0 ? 1 : -1;
    return strcmp(ranking->set->entries[a->entry].name, ranking->set->entries[b->entry].name);
}

static void trim(struct file_ranking *ranking)
{
    GArray *largest = ranking->largest;
    g_array_sort_with_data(largest, compare_rows, ranking);
    for (size_t i = ranking->limit; i < largest->len; i++)
        file_amount_add(&ranking->rest, g_array_index(largest, struct file_row, i).amount);
    g_array_set_size(largest, (guint)MIN(largest->len, ranking->limit));
}

/* Once the list was trimmed, few rows beat its last one, so little is sorted. */
static void offer(struct file_ranking *ranking, const struct file_row *row)
{
    GArray *largest = ranking->largest;
    bool was_trimmed = ranking->row_count++ > largest->len;
    file_amount_add(&ranking->total, row->amount);
    if (was_trimmed &&
        compare_rows(row, &g_array_index(largest, struct file_row, ranking->limit - 1), ranking) >=
            0) {
        file_amount_add(&ranking->rest, row->amount);
        return;
    }
    g_array_append_vals(largest, row, 1);
    if (largest->len / 2 >= ranking->limit)
        trim(ranking);
}

void file_ranking_fill(struct file_ranking *ranking)
{
    const struct file_set *set = ranking->set;
    g_autofree struct file_row *sums = g_new0(struct file_row, set->count);
    ranking->largest = g_array_new(FALSE, FALSE, sizeof(struct file_row));
    for (uint32_t entry = set->count; entry--;) {
        uint32_t row = ranking->rows[entry];
        struct file_amount amount = file_entry_amount(&set->entries[entry], ranking->profiles);
        if (row != NO_ENTRY && (amount.count || amount.size)) {
            file_amount_add(&sums[row].amount, amount);
            sums[row].entry = row;
            sums[row].is_group |= row != entry;
        }
        if (sums[entry].amount.count || sums[entry].amount.size)
            offer(ranking, &sums[entry]);
    }
    trim(ranking);
}

static void print_amount(struct output *output, const struct file_set *set, enum style style,
                         struct file_amount amount)
{
    bool compared = set->query->base.recordings != NULL;
    style_print(output, style, "%*s", AMOUNT_WIDTH,
                style_amount(UNIT_BYTES, amount.size, compared).text);
    style_print(output, STYLE_FAINT, " %*s  ", COUNT_WIDTH - 1,
                style_amount(UNIT_COUNT, amount.count, compared).text);
}

GString *file_row_describe(const struct file_ranking *ranking, const struct file_row *row,
                           uint32_t top)
{
    const struct file_entry *entry = &ranking->set->entries[row->entry];
    g_autoptr(GString) label = g_string_new(NULL);
    GString *shown = g_string_new(NULL);
    text_append_terminal(shown, file_set_label(ranking->set, top, row->entry, label));
    if (row->entry && (row->is_group || entry->facts.type == FILE_TYPE_DIRECTORY))
        g_string_append_c(shown, '/');
    if (!row->is_group && *entry->target)
        text_append_terminal(g_string_append(shown, " -> "), entry->target);
    if (!row->is_group && (entry->kept & ranking->profiles & PROFILE_BIT(FILES_OUTPUTS)) &&
        !(entry->facts.flags & PATH_REMAINS))
        g_string_append(shown, " (removed)");
    return shown;
}

static void print_row(const struct file_ranking *ranking, const struct file_row *row, uint32_t top,
                      struct output *output)
{
    g_autoptr(GString) shown = file_row_describe(ranking, row, top);
    text_elide_middle(shown, style_room(output, AMOUNT_WIDTH + COUNT_WIDTH + 2));
    print_amount(output, ranking->set, STYLE_ACCENT, row->amount);
    style_print(output, STYLE_PLAIN, "%s\n", shown->str);
}

void file_ranking_print(const struct file_ranking *ranking, uint32_t top, struct output *output)
{
    const GArray *largest = ranking->largest;
    for (size_t i = 0; i < largest->len && output_drain(output); i++)
        print_row(ranking, &g_array_index(largest, struct file_row, i), top, output);
    if (largest->len < ranking->row_count) {
        print_amount(output, ranking->set, STYLE_FAINT, ranking->rest);
        style_print(output, STYLE_FAINT, "[%s more]",
                    unit_format(UNIT_COUNT, (int64_t)(ranking->row_count - largest->len)).text);
        g_string_append_c(output->text, '\n');
    }
}

gboolean file_top_write(const struct view *view, struct output *output,
                        GError **error G_GNUC_UNUSED)
{
    const struct file_set *set = view->files;
    g_autofree uint32_t *rows = file_set_fold(set, set->wanted);
    struct file_ranking ranking = {set, set->wanted, rows, view->metrics[0].unit == UNIT_COUNT,
                                   .limit = output_limit(output, DEFAULT_ROWS)};
    file_ranking_fill(&ranking);
    style_heading(output, view);
    style_print(output, STYLE_STRONG, "%*s%*s  path", AMOUNT_WIDTH, "size", COUNT_WIDTH, "count");
    g_string_append_c(output->text, '\n');
    file_ranking_print(&ranking, NO_ENTRY, output);
    g_array_unref(ranking.largest);
    return TRUE;
}
