/* Steps from a box of an excerpt to its children, in either direction. */
#pragma once

#include "view/excerpt.h"

struct branch {
    struct excerpt_box box;
    /* A node of the view; inverted, the stretch of `climbers` whose paths start with the box's. */
    uint32_t first, count;
};

struct branches {
    const struct view *view;
    const struct view_links *links;
    /* For each node, whether a frame matches at or below it; inverted, at or above. Or NULL. */
    bool *leads;
    /* Only if inverted. */
    struct climber *climbers, *spare;
    struct branch *by_frame;
    uint32_t *met_frames;
};

struct branches *branches_new(const struct view *view, const struct view_links *links,
                              bool inverted, const bool *matching);
void branches_free(struct branches *branches);
DEFINE_OWNED(branches)

/* Earlier branches end with this. */
struct branch branches_root(struct branches *branches);

/* Completes a branch's own value, and appends its children that weigh `least`. Once for each. */
void branches_split(struct branches *branches, struct branch *parent, int64_t least,
                    GArray *children);
