/* How the largest sites of a profile changed along its series of snapshots, or its timelines. */
#pragma once

#include "view/query.h"

enum {
    COURSE_MOST_SITES = 9
};

struct course {
    struct query query;          /* the selection and the view point to it */
    struct selection *selection; /* its series may be empty */
    struct view *sites;          /* shaped as by sites_build */
    /* The largest first. Where a large site has several large callers, they stand for it. */
    uint32_t nodes[COURSE_MOST_SITES];
    size_t count;
    /* For each of those and then for the rest, one value for each moment of the series. */
    int64_t *values;
};

/* Of the query's sides it takes only the recordings that are shown. The filter applies. */
struct course *course_new(const struct query *query, GError **error);
void course_free(struct course *course);
DEFINE_OWNED(course)
