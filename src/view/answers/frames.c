#include "view/answers/frames.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "view/json.h"
#include "view/style.h"

enum {
    SHORT_LETTERS = 56
};

void frame_open_json(GString *text, const struct view_frame *frame)
{
    static const char *const kinds[FRAME_KIND_COUNT] = {
        "function", "address", "label",  "process",   "mapping",
        "segment",  "section", "symbol", "directory", "file",
    };
    json_append_string(text, "{\"name\":", frame->label);
    if (frame->kind == FRAME_FUNCTION && strlen(frame->label) > SHORT_LETTERS) {
        g_autofree char *shorter = style_name(frame->label, SHORT_LETTERS);
        json_append_string(text, ",\"short\":", shorter);
    }
    json_append_string(text,
                       ",\"kind\":", frame->kind < FRAME_KIND_COUNT ? kinds[frame->kind] : NULL);
    json_append_string(text, ",\"file\":", frame->file);
    json_append_value(text, ",\"line\":", frame->line);
    json_append_string(text, ",\"module\":", text_base_name(frame->module));
}

/* The page knows a name that is not UTF-8 only in its escaped form. */
static bool is_named(const char *name, const char *wanted)
{
    if (g_str_equal(name, wanted))
        return true;
    if (!strstr(wanted, "\\x") || g_utf8_validate(name, -1, NULL))
        return false;
    g_autoptr(GString) first = g_string_new(NULL), second = g_string_new(NULL);
    text_append_json(first, name);
    text_append_json(second, wanted);
    return g_string_equal(first, second);
}

bool *frames_mark_named(const struct question *question, const struct view *view, GError **error)
{
    const char *wanted = parameters_get(question->parameters, "function");
    if (!wanted) {
        fail(error, ERROR_USAGE, "the parameter 'function' is missing");
        return NULL;
    }
    bool *marks = g_new0(bool, view->frame_count);
    for (uint32_t frame = 1; frame < view->frame_count; frame++)
        marks[frame] = is_named(view->frames[frame].name, wanted);
    return marks;
}
