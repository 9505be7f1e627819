/* The functions to name above a flame graph. */
#pragma once

#include "view/view.h"

struct flame_site {
    const struct view_frame *frame;
    int64_t value;
};

/*
 * Charges each path to the innermost named function of the program's own code; failing that, to
 * its innermost frame without a symbol, or to its leaf.
 * Returns an array of struct flame_site, the largest in magnitude first, without any that is 0.
 */
GArray *flame_sites_rank(const struct view *view);
