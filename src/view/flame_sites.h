/* The functions to name above a flame graph. */
#pragma once

#include "view/view.h"

struct flame_site {
    const struct view_frame *frame;
    int64_t value;
};

/*
 * Charges each path to its innermost frame that is the program's own code, or else to its leaf.
 * Returns an array of struct flame_site, the largest in magnitude first, without any that is 0.
 */
GArray *flame_sites_rank(const struct view *view);
