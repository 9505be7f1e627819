/* The whole tree as one JSON object. It is streamed, since it can be larger than memory. */
#include "view/json.h"

#include "base/text.h"
#include "view/format.h"
#include "view/labels.h"

void json_append_value(GString *text, const char *key, int64_t value)
{
    g_string_append(text, key);
    if (value == METRIC_UNKNOWN)
        g_string_append(text, "null");
    else
        text_append_integer(text, value);
}

void json_append_string(GString *text, const char *key, const char *value)
{
    g_string_append(text, key);
    if (value)
        text_append_json(text, value);
    else
        g_string_append(text, "null");
}

void json_append_flag(GString *text, const char *key, bool value)
{
    g_string_append(g_string_append(text, key), value ? "true" : "false");
}

void json_append_notes(GString *text, const GArray *notes)
{
    bool has[NOTE_KIND_COUNT] = {0};
    for (size_t i = 0; i < notes->len; i++)
        has[g_array_index(notes, struct view_note, i).kind] = true;
    json_append_flag(text, ",\"incomplete\":", has[NOTE_INCOMPLETE]);
    json_append_flag(text, ",\"estimated\":", has[NOTE_ESTIMATED]);
    g_string_append(text, ",\"notes\":[");
    for (size_t i = 0; i < notes->len; i++) {
        const struct view_note *note = &g_array_index(notes, struct view_note, i);
        json_append_string(text, i ? ",{\"kind\":" : "{\"kind\":", view_note_kind_name(note->kind));
        json_append_string(text, ",\"text\":", note->text);
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

void json_open_view(GString *text, const struct view *view)
{
    json_append_string(text, "{\"profile\":", view->profile);
    json_append_string(text, ",\"metric\":", view->metrics[0].name);
    json_append_string(text, ",\"unit\":", unit_name(view->metrics[0].unit));
    json_append_value(text, ",\"total\":", view->metrics[0].total[0]);
    json_append_notes(text, view->notes);
}

static void append_head(GString *text, const struct view *view)
{
    json_open_view(text, view);
    for (size_t i = 0; i < view->snapshot_count; i++) {
        json_append_value(
            text, i ? ",{\"number\":" : ",\"snapshots\":[{\"number\":", view->snapshots[i].number);
        json_append_value(text, ",\"time\":", view->snapshots[i].time);
        g_string_append(text, i + 1 < view->snapshot_count ? "}" : "}]");
    }
    g_string_append(text, ",\"root\":");
}

void json_append_series(GString *text, const struct view *view, uint32_t node)
{
    for (size_t i = 0; i < view->snapshot_count; i++)
        json_append_value(text, i ? "," : ",\"series\":[", view_series(view, i)->total[node]);
    if (view->snapshot_count)
        g_string_append_c(text, ']');
}

static void append_opening(GString *text, const char *label)
{
    json_append_string(text, "{\"name\":", label);
    g_string_append(text, ",\"self\":");
}

gboolean json_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    GString *text = output->text;
    OWNED(labels) openings = labels_new(view, append_opening);
    OWNED(view_walk)
    walk = view_walk_new(view, view->classified ? VIEW_UNSORTED : VIEW_LARGEST_FIRST);
    append_head(text, view);
    while (view_walk_next(walk) && output_drain(output)) {
        if (walk->leaving) {
            g_string_append(text, walk->next_sibling[walk->node] ? "]}," : "]}");
            continue;
        }
        const GString *opening = labels_get(openings, walk->node);
        json_append_value(text, opening->str, view->metrics[0].self[walk->node]);
        json_append_value(text, ",\"total\":", view->metrics[0].total[walk->node]);
        json_append_series(text, view, walk->node);
        g_string_append(text, ",\"children\":[");
    }
    g_string_append(text, "}\n");
    return TRUE;
}
