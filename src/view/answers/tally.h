/* Sums by frame over chosen nodes, in which a path counts once however often it has the frame. */
#pragma once

#include "view/answers/cache.h"

struct tally {
    int64_t self, total;
    uint32_t open; /* while it is taken: how many nodes on the current path count for the frame */
};

enum tally_kind {
    TALLY_OWN,     /* a marked frame itself */
    TALLY_CALLERS, /* the frame above a marked one */
    TALLY_CALLEES, /* a frame below a marked one */
    TALLY_KIND_COUNT,
};

/* For each frame of the view, one of each kind. Free with g_free. */
typedef struct tally frame_tallies[TALLY_KIND_COUNT];
frame_tallies *tallies_take(const struct held_view *held, const bool *marked);
