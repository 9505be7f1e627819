#include "view/labels.h"

struct labels *labels_new(const struct view *view, void (*escape)(GString *, const char *))
{
    struct labels *labels = g_new(struct labels, 1);
    *labels = (struct labels){view, escape, g_new0(GString *, view->frame_count)};
    return labels;
}

void labels_free(struct labels *labels)
{
    for (uint32_t frame = 0; frame < labels->view->frame_count; frame++)
        if (labels->escaped[frame])
            g_string_free(labels->escaped[frame], TRUE);
    g_free(labels->escaped);
    g_free(labels);
}

const GString *labels_get(struct labels *labels, uint32_t node)
{
    GString **label = &labels->escaped[labels->view->nodes[node].frame];
    if (!*label) {
        *label = g_string_new(NULL);
        labels->escape(*label, view_frame_of(labels->view, node)->label);
    }
    return *label;
}
