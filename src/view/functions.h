/* A view's first metric for each frame, whatever its callers. */
#pragma once

#include "view/view.h"

struct function {
    const struct view_frame *frame;
    int64_t self;
    int64_t total; /* of the paths that have the frame, each once however often it recurs */
};

/* An array of struct function, by self and then by total, the largest first. */
GArray *functions_rank(const struct view *view);
