/* The frames with the largest values of their own, as a table. */
#include <string.h>

#include "base/text.h"
#include "view/format.h"
#include "view/functions.h"
#include "view/style.h"

enum {
    DEFAULT_ROWS = 30,
    SHARE_WIDTH = 7,
    /* Below this many columns, shares give way to names. */
    NARROW = 64,
};

struct table {
    const struct view *view;
    struct output *output;
    int amount_width;
    bool has_shares;
    int kind_width; /* with the gap after it; 0 if there is no such column */
};

static struct unit_text amount_of(const struct table *table, int64_t value)
{
    return style_amount(table->view->metrics[0].unit, value, table->view->compared);
}

static void print_cell(const struct table *table, enum style style, const char *amount,
                       const char *share)
{
    style_right(table->output, style, (size_t)table->amount_width, amount);
    if (table->has_shares)
        style_print(table->output, STYLE_FAINT, "%*s", SHARE_WIDTH, share);
    g_string_append(table->output->text, "  ");
}

static void print_value(const struct table *table, enum style style, int64_t value)
{
    print_cell(table, style, amount_of(table, value).text,
               style_share(value, table->view->metrics[0].total[0]).text);
}

static void print_function(const struct table *table, const struct function *function)
{
    size_t cell = (size_t)table->amount_width + (table->has_shares ? SHARE_WIDTH : 0) + 2;
    print_value(table, function->self ? STYLE_ACCENT : STYLE_FAINT, function->self);
    print_value(table, STYLE_PLAIN, function->total);
    style_print(table->output, STYLE_PLAIN, "%-*s", table->kind_width, kinds[function->kind].name);
    style_frame(table->output, function->frame,
                style_room(table->output, 2 * cell + (size_t)table->kind_width));
    g_string_append_c(table->output->text, '\n');
}

static void widen(struct table *table, int64_t value)
{
    table->amount_width = MAX(table->amount_width, (int)text_width(amount_of(table, value).text));
}

gboolean top_write(const struct view *view, struct output *output, GError **error)
{
    if (view->files)
        return file_top_write(view, output, error);
    if (view->classified)
        return buckets_write(view, output, error);
    g_autoptr(GArray) ranked = functions_rank_for_people(view);
    const struct function *functions = (const struct function *)ranked->data;
    size_t count = MIN(ranked->len, output_limit(output, DEFAULT_ROWS));
    struct table table = {view, output, (int)strlen("total"),
                          !view->compared && style_room(output, 0) >= NARROW, 0};
    int64_t rest = 0;
    for (size_t i = count; i < ranked->len; i++)
        rest = metric_add(rest, functions[i].self);
    widen(&table, rest);
    for (size_t i = 0; i < count; i++) {
        widen(&table, functions[i].self);
        widen(&table, functions[i].total);
        if (functions[i].kind)
            table.kind_width =
                MAX(table.kind_width, (int)strlen(kinds[functions[i].kind].name) + 2);
    }

    style_heading(output, view);
    print_cell(&table, STYLE_STRONG, "self", "%");
    print_cell(&table, STYLE_STRONG, "total", "%");
    style_print(output, STYLE_STRONG, "%-*sname", table.kind_width, table.kind_width ? "kind" : "");
    g_string_append_c(output->text, '\n');
    for (size_t i = 0; i < count && output_drain(output); i++)
        print_function(&table, &functions[i]);
    if (count < ranked->len) {
        print_value(&table, STYLE_FAINT, rest);
        print_cell(&table, STYLE_PLAIN, "", "");
        style_print(output, STYLE_FAINT, "%*s[%zu more]", table.kind_width, "",
                    ranked->len - count);
        g_string_append_c(output->text, '\n');
    }
    return TRUE;
}
