/* Tells what leaks from what only jumped or swings, in a view that has a series. */
#pragma once

#include "view/view.h"

/* The more it looks like a leak, the higher. */
enum growth_shape {
    GROWTH_NONE,   /* it ends no higher than it began */
    GROWTH_UNEVEN, /* it gave back much of what it gained */
    GROWTH_JUMP,   /* one rise is nearly all of it */
    GROWTH_STEPS,  /* several rises, in at most half of the intervals */
    GROWTH_STEADY,
};

struct growth {
    uint32_t node;
    enum growth_shape shape;
    int64_t change; /* from the first snapshot to the last */
    /* Each second. Steady growth has the median, so that a jump on top of it does not count. */
    double rate;
    bool lacks_times; /* so the rate only ranks */
};

/*
 * An array of struct growth for the sites of a view from sites_build, by shape and then by rate.
 * Where only some of a site's callers grow steadily, they stand in its place. The cost of tracking
 * is left out.
 */
GArray *growth_rank(const struct view *owners);

const char *growth_title(const struct view *owners, const GArray *ranked);

/* "1.50 MiB/s" for steady growth, and else such as "in steps". */
struct unit_text growth_describe_pace(struct growth growth);

/* What each node gained. The callers to blame go by this, and not by what they hold. */
struct growth_gains {
    struct view_metric metric;
};

struct growth_gains *growth_gains_new(const struct view *owners);
void growth_gains_free(struct growth_gains *gains);
DEFINE_OWNED(growth_gains)
