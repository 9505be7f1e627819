/* The part of a view that can be seen at one zoom. */
#pragma once

#include "view/links.h"

/* A zoom is a key for each frame of a path. Keys come from labels, so they hold in any view. */
#define EXCERPT_KEY_LENGTH 5
struct excerpt_key {
    char text[EXCERPT_KEY_LENGTH + 1];
};
struct excerpt_key excerpt_key_of(const char *label);

struct excerpt_order {
    const struct view *view;
    const struct view_links *links;
    struct inversion *inversion; /* of the view, to have its paths inverted; or NULL */
    const char *zoom;            /* it is followed as far as the view has its path */
    size_t resolution;           /* a box has at least this part of the weight of the zoomed one */
    size_t most_boxes;           /* if there would be more, the resolution drops */
    size_t first_level;   /* so many children of the zoomed box are there however light they are */
    const bool *matching; /* for each frame; or NULL */
};

struct excerpt_box {
    uint32_t node; /* of the view, or of its inversion */
    uint32_t depth, frame;
    int64_t weight, own; /* as in struct flame_box */
    int64_t total, self;
    bool leads; /* a frame below it matches, or its own */
};

/* An array of boxes, depth first and the heaviest first. Above the zoomed one it has no branches.
 */
GArray *excerpt_take(const struct excerpt_order *order);
