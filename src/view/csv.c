/* The table of `top`, whole and in plain numbers. An unknown value is an empty field. */
#include "base/text.h"
#include "view/format.h"
#include "view/functions.h"

#define HEADER "name,self,total,unit,file,line,module"

void csv_append_number(GString *text, int64_t value)
{
    g_string_append_c(text, ',');
    if (value != METRIC_UNKNOWN)
        text_append_integer(text, value);
}

static void append_field(GString *text, const char *value)
{
    g_string_append_c(text, ',');
    text_append_csv(text, value);
}

static void append_row(GString *text, const struct view *view, const struct function *function)
{
    const struct view_frame *frame = function->frame;
    text_append_csv(text, frame->name);
    csv_append_number(text, function->self);
    csv_append_number(text, function->total);
    append_field(text, unit_name(view->metrics[0].unit));
    append_field(text, frame->file);
    csv_append_number(text, frame->line ? (int64_t)frame->line : METRIC_UNKNOWN);
    append_field(text, frame->module);
}

static void append_path(GString *text, const struct view *view, uint32_t node)
{
    g_autoptr(GString) path = g_string_new(view_frame_of(view, node)->name);
    while (node) {
        node = view->nodes[node].parent;
        g_string_prepend(g_string_prepend_c(path, ';'), view_frame_of(view, node)->name);
    }
    append_field(text, path->str);
}

static void write_buckets(const struct view *view, struct output *output)
{
    GString *text = output->text;
    g_string_append(text, HEADER ",path");
    for (size_t i = 0; i < view->snapshot_count; i++)
        g_string_append_printf(text, ",snapshot_%u", view->snapshots[i].number);
    g_string_append_c(text, '\n');
    size_t left = output_limit(output, OUTPUT_NO_LIMIT);
    OWNED(view_walk) walk = view_walk_new(view, VIEW_UNSORTED);
    while (left && view_walk_next(walk) && output_drain(output)) {
        uint32_t node = walk->node;
        if (walk->leaving)
            continue;
        append_row(text, view,
                   &(struct function){.frame = view_frame_of(view, node),
                                      .self = view->metrics[0].self[node],
                                      .total = view->metrics[0].total[node]});
        append_path(text, view, node);
        for (size_t i = 0; i < view->snapshot_count; i++)
            csv_append_number(text, view_series(view, i)->total[node]);
        g_string_append_c(text, '\n');
        left--;
    }
}

static void write_functions(const struct view *view, struct output *output)
{
    GString *text = output->text;
    g_autoptr(GArray) functions = functions_rank(view, false);
    size_t count = MIN(functions->len, output_limit(output, OUTPUT_NO_LIMIT));
    bool has_kinds = view_has_kinds(view);
    g_string_append(text, has_kinds ? HEADER ",kind\n" : HEADER "\n");
    for (size_t i = 0; i < count && output_drain(output); i++) {
        const struct function *function = &g_array_index(functions, struct function, i);
        append_row(text, view, function);
        if (has_kinds)
            append_field(text, kinds[function->kind].name);
        g_string_append_c(text, '\n');
    }
}

gboolean csv_write(const struct view *view, struct output *output, GError **error)
{
    if (view->files)
        return file_csv_write(view, output, error);
    if (view->classified)
        write_buckets(view, output);
    else
        write_functions(view, output);
    return TRUE;
}
