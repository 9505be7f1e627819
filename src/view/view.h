/*
 * view/ selects, filters, compares and draws recordings. A query (query.h) turns recordings into a
 * view, and a format (format.h) writes it.
 *
 * A view is one merged tree. Node 0 is the root, a parent comes before its children, and siblings
 * have different frames. Inlined calls have nodes of their own. The root holds no value itself.
 * Values are signed, and may be METRIC_UNKNOWN. Paths can be thousands of frames deep: never
 * recurse.
 */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

/* What tells two frames apart. */
enum view_detail {
    VIEW_BY_NAME,
    VIEW_BY_LINE,    /* also the source line, which becomes part of the label */
    VIEW_BY_ADDRESS, /* everything that the recording knows */
};

/* Strings are untrusted bytes, "" if absent. A merged frame has the place of one of its parts. */
struct view_frame {
    const char *label; /* what to show: the name, and with VIEW_BY_LINE " (file:line)" */
    const char *name, *file, *module, *build_id, *attributes;
    uint64_t address;
    uint32_t line;
    enum frame_kind kind;
    enum module_detail module_detail;
    bool is_fetched; /* as its module */
    bool inlined;    /* into the frame of its node's parent; exact only with VIEW_BY_ADDRESS */
};

struct view_metric {
    const char *name;
    enum unit unit;
    int64_t *self, *total; /* for each node: without its children, and with them */
};

/* Equal notes of many images are one, whose text says which processes it is about. */
struct view_note {
    enum note_kind kind;
    char *text;
};

struct view_snapshot {
    uint32_t number; /* from 1; 0 for a moment on a timeline */
    int64_t time;
};

/* It borrows from its query and from that one's recordings, which must outlive it. */
struct view {
    const struct query *query;
    const char *profile;
    char *title; /* the recorded command, or the names of the files; untrusted */
    int64_t start_time, duration;
    enum view_detail detail;
    bool compared;   /* a base was subtracted */
    bool classified; /* its nodes are buckets, in the order of their rules, empty ones included */

    /* The first is the one that was asked for. Others are there if the format wants them all. */
    struct view_metric *metrics;
    size_t metric_count;
    /* Of a series. For each, `metrics` goes on with the first metric as it was then. */
    struct view_snapshot *snapshots;
    size_t snapshot_count;

    struct view_frame *frames; /* frame 0 is the root's, labelled "all" or "Total" */
    uint32_t frame_count;
    struct tree_node *nodes;
    uint32_t node_count;

    struct file_set *files; /* of a file profile; else NULL */

    GArray *notes; /* of struct view_note */
    GStringChunk *text;
};

void view_free(struct view *view);
DEFINE_OWNED(view)

static inline const struct view_frame *view_frame_of(const struct view *view, uint32_t node)
{
    return &view->frames[view->nodes[node].frame];
}

/* No base is subtracted from these values. */
static inline const struct view_metric *view_series(const struct view *view, size_t snapshot)
{
    return &view->metrics[view->metric_count + snapshot];
}

/* The length of `metrics`. */
static inline size_t view_column_count(const struct view *view)
{
    return view->metric_count + view->snapshot_count;
}

static inline int64_t metric_difference(int64_t a, int64_t b)
{
    return b == METRIC_UNKNOWN ? b : metric_add(a, -b);
}

/* For ranking. An unknown value ranks as 0. */
static inline int64_t view_magnitude(int64_t value)
{
    return value == METRIC_UNKNOWN ? 0 : ABS(value);
}

/* From the first snapshot of the series to the last. */
static inline int64_t view_series_change(const struct view *view, uint32_t node)
{
    return metric_difference(view_series(view, view->snapshot_count - 1)->total[node],
                             view_series(view, 0)->total[node]);
}

/* The same without the node's children. */
static inline int64_t view_series_own_change(const struct view *view, uint32_t node)
{
    return metric_difference(view_series(view, view->snapshot_count - 1)->self[node],
                             view_series(view, 0)->self[node]);
}

/* Up to `limit` nodes with the largest values, in order. `count` gets how many have any. */
GArray *view_rank_nodes(const struct view *view, const int64_t *values, size_t limit,
                        size_t *count);

/* These two look through every node, so they are for small views. */

/* The children that have a known value other than 0, the largest first. */
GArray *view_rank_children(const struct view *view, uint32_t parent, const int64_t *totals);
/* 0 if there is none. */
uint32_t view_find_child(const struct view *view, uint32_t parent, const char *name);

/* NULL, or an unknown value, if the view lacks the metric. */
const struct view_metric *view_find_metric(const struct view *view, const char *name);
int64_t view_total(const struct view *view, const char *metric, uint32_t node);
int64_t view_self(const struct view *view, const char *metric, uint32_t node);

/* For each node, whether it or one below has a value: against a base, a total can cancel out. */
bool *view_find_filled(const struct view *view);

bool view_has_note(const struct view *view, enum note_kind kind);

/* "note", "incomplete" or "estimated". */
const char *view_note_kind_name(enum note_kind kind);

enum view_order {
    VIEW_LARGEST_FIRST, /* by the magnitude of the first metric's total, then by label */
    VIEW_ALPHABETICAL,
    VIEW_UNSORTED, /* as the nodes were added */
};

/*
 * A depth-first walk, which meets each node twice: on the way down, and then `leaving`.
 *
 *     OWNED(view_walk) walk = view_walk_new(view, VIEW_LARGEST_FIRST);
 *     while (view_walk_next(walk))
 *         ...
 */
struct view_walk {
    uint32_t node, depth; /* the root's depth is 0 */
    bool leaving;
    /* For each node; 0 for none. */
    uint32_t *first_child, *next_sibling;
    const struct view *view;
    bool started, skipping;
};

struct view_walk *view_walk_new(const struct view *view, enum view_order order);
void view_walk_free(struct view_walk *walk);
DEFINE_OWNED(view_walk)

bool view_walk_next(struct view_walk *walk);

/* On the way down: the next step leaves this node, without meeting its children. */
static inline void view_walk_skip_children(struct view_walk *walk)
{
    walk->skipping = true;
}
