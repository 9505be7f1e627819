/* The table of `top`, whole and in plain numbers. An unknown value is an empty field. */
#include "base/text.h"
#include "view/format.h"
#include "view/functions.h"

static void append_number(GString *text, int64_t value)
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

gboolean csv_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    GString *text = output->text;
    g_autoptr(GArray) functions = functions_rank(view);
    size_t count = MIN(functions->len, output_limit(output, OUTPUT_NO_LIMIT));
    g_string_append(text, "name,self,total,unit,file,line,module\n");
    for (size_t i = 0; i < count && output_drain(output); i++) {
        const struct function *function = &g_array_index(functions, struct function, i);
        const struct view_frame *frame = function->frame;
        text_append_csv(text, frame->name);
        append_number(text, function->self);
        append_number(text, function->total);
        append_field(text, unit_name(view->metrics[0].unit));
        append_field(text, frame->file);
        append_number(text, frame->line ? (int64_t)frame->line : METRIC_UNKNOWN);
        append_field(text, frame->module);
        g_string_append_c(text, '\n');
    }
    return TRUE;
}
