/* The profile, the metrics and the stored pieces that a query means. Nothing is unpacked here. */
#pragma once

#include "view/query.h"

/* One image's share of a view: a stored profile, or else a timeline up to `time`. */
struct part {
    const struct recording *recording;
    uint32_t image, tree;
    const struct profile *profile;
    const struct timeline *timeline;
    int64_t time;
    bool subtracted;
    uint32_t moment; /* 0, or its place in the series, from 1. A timeline's goes on to the end. */
};

struct selection {
    const struct query *query;
    const char *profile;
    GArray *metrics;               /* of struct metric, the chosen one first */
    GArray *parts;                 /* of struct part; those of the series come last */
    GArray *series;                /* of struct view_snapshot */
    const struct metric *followed; /* that of the series, if it comes from timelines */
};

struct selection *selection_new(const struct query *query, GError **error);
void selection_free(struct selection *selection);
DEFINE_OWNED(selection)

/* Does nothing if the metric is there already. */
void selection_add_metric(struct selection *selection, struct metric metric);

/* Whether the query's machine and process include this image, which may be NO_IMAGE. */
bool selection_has_image(const struct selection *selection, const struct recording *recording,
                         uint32_t image);

bool selection_has_any_image(const struct selection *selection, const struct recording *recording);

/* What messages call a recording. */
const char *source_of(const struct recording *recording);

/* When an image's memory went away. */
int64_t image_end(const struct recording *recording, uint32_t image);
