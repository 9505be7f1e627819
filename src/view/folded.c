/* `root;…;leaf VALUE`, one line for each path with a known value other than 0. */
#include "base/text.h"
#include "view/format.h"
#include "view/labels.h"

gboolean folded_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    OWNED(labels) labels = labels_new(view, text_append_folded);
    OWNED(view_walk) walk = view_walk_new(view, VIEW_ALPHABETICAL);
    g_autoptr(GString) path = g_string_new(NULL); /* each frame with a `;` after it */
    while (view_walk_next(walk) && output_drain(output)) {
        if (walk->node == 0 && !view->classified)
            continue;
        const GString *label = labels_get(labels, walk->node);
        if (walk->leaving) {
            g_string_truncate(path, path->len - label->len - 1);
            continue;
        }
        g_string_append_len(path, label->str, (gssize)label->len);
        int64_t self = view->metrics[0].self[walk->node];
        if (self != 0 && self != METRIC_UNKNOWN) {
            g_string_append_len(output->text, path->str, (gssize)path->len);
            g_string_append_c(output->text, ' ');
            text_append_integer(output->text, self);
            g_string_append_c(output->text, '\n');
        }
        g_string_append_c(path, ';');
    }
    return TRUE;
}
