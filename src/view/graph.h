/*
 * A view as a graph that is small enough to read. A function or a mapped file is one box wherever
 * it occurs. Other frames, such as a section or a directory, are one box for each box above them.
 */
#pragma once

#include "view/view.h"

/* `weight` adds up magnitudes, so that growth and shrinkage do not cancel. */
struct graph_amount {
    int64_t value;
    double weight;
};

struct graph_box {
    const struct view_frame *frame;
    struct graph_amount self, total; /* a path counts once, however often it has the box */
    bool is_recursive;
    bool is_entry; /* the heaviest way to it starts at it */
};

struct graph_edge {
    uint32_t from, to;
    struct graph_amount amount;
    double indirect; /* the part of the weight that went through frames without a box */
};

struct call_graph {
    const struct view *view;
    GArray *boxes;     /* of struct graph_box; the first is the root, which is not drawn */
    GArray *edges;     /* of struct graph_edge, the heaviest first; none has the root */
    size_t candidates; /* the boxes that there would be without pruning */
};

/* With a limit of 0, it has as many boxes as are worth showing. */
struct call_graph *call_graph_new(const struct view *view, size_t limit);
void call_graph_free(struct call_graph *graph);
DEFINE_OWNED(call_graph)

static inline struct graph_box *graph_box_at(const struct call_graph *graph, size_t index)
{
    return &g_array_index(graph->boxes, struct graph_box, index);
}

static inline struct graph_edge *graph_edge_at(const struct call_graph *graph, size_t index)
{
    return &g_array_index(graph->edges, struct graph_edge, index);
}

/* From 0 to 1. */
static inline double graph_share(const struct call_graph *graph, double weight)
{
    return weight / MAX(graph_box_at(graph, 0)->total.weight, 1);
}
