/* A part of a selection, unpacked. */
#pragma once

#include "view/selection.h"

/* Keeps the largest tree so far, since several profiles share a tree. Starts as {0}. */
struct tree_cache {
    const struct tree *packed;
    struct tree_nodes *nodes;
};

void tree_cache_clear(struct tree_cache *cache);

struct rows {
    size_t count;
    uint32_t *nodes;
    /* For each metric of the selection, each row's value; NULL if the metric was not measured. */
    int64_t **values;
    size_t metric_count;
    size_t first_column;     /* where those go among the view's metrics */
    struct tree_nodes *tree; /* may be NULL if there are no rows */
    bool owns_tree;
    /* Of a timeline in a series: each row counts from its moment, and none from `end` on. */
    uint16_t *moments, end;
};

/* Leaves out rows that are 0 in every metric. The rows last until the cache is used again. */
struct rows *rows_unpack(const struct selection *selection, const struct part *part,
                         struct tree_cache *cache, GError **error);
void rows_free(struct rows *rows);
DEFINE_OWNED(rows)

/* Takes out the rows that --focus and --ignore drop. `matches` is from filter_match_frames. */
void rows_filter(struct rows *rows, const struct filter *filter, const uint8_t *matches);

/* For each node of the tree, whether it is on the path of a row. Free with g_free. */
bool *rows_mark_paths(const struct rows *rows);

/* Adds the sum of one metric of a stored profile to `total`, without unpacking its tree. */
gboolean part_add_total(const struct part *part, const char *metric, int64_t *total,
                        GError **error);

/* Puts the name of the recording's file before an error's message, and returns false. */
gboolean fail_in(const struct recording *recording, GError **error);
