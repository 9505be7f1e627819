/* A view's labels, escaped once each however many nodes have them. */
#pragma once

#include "view/view.h"

struct labels {
    const struct view *view;
    void (*escape)(GString *out, const char *text);
    GString **escaped; /* for each frame; NULL until it is needed */
};

struct labels *labels_new(const struct view *view, void (*escape)(GString *, const char *));
void labels_free(struct labels *labels);
DEFINE_OWNED(labels)

const GString *labels_get(struct labels *labels, uint32_t node);
