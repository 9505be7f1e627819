/* What it takes to visit a small part of a large view, without a pass over all of it. */
#pragma once

#include "view/view.h"

struct view_links {
    struct view_walk *walk; /* unsorted and never started: it is kept for its links to children */
    /* For each node, the magnitudes of the values at and below it, so that signs do not cancel. */
    const int64_t *weights;
    int64_t *own_weights; /* NULL if the totals are the weights */
    size_t size;          /* in bytes */
};

struct view_links *view_links_new(const struct view *view);
void view_links_free(struct view_links *links);

/* The weights alone. Free with g_free. */
int64_t *view_weigh(const struct view *view);

static inline int64_t weight_add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}
