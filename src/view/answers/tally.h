/* Sums over a whole view. They are taken once, and last as long as the view is held. */
#pragma once

#include "view/answers/cache.h"

/* A path counts once, however often it has the frame or the call. */
struct tally {
    int64_t self, total;
    uint32_t open; /* while it is taken: how often the current path has it */
};

struct call {
    uint32_t caller, callee; /* frames */
    struct tally tally;
};

struct tallies {
    struct tally *frames;
    GPtrArray *calls; /* of struct call */
};

const struct tallies *tallies_of(const struct held_view *held);

/* A copy of functions_rank_for_people. */
GArray *tallies_rank_functions(const struct held_view *held);
