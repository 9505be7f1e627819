/*
 * Where the boxes and edges of a graph go, as Graphviz's `dot` finds it. Graphviz is told sizes
 * alone, so it never sees a name. Lengths are in pixels, from the top left.
 */
#pragma once

#include "view/graph.h"

struct point {
    double x, y;
};

struct graph_place {
    struct point size; /* the caller sets it */
    struct point centre;
};

struct graph_route {
    struct graph_place label;
    double arrow;  /* the caller sets it: the room to leave for the arrow's head */
    GArray *curve; /* of struct point: a start, and then three for each Bézier segment */
};

struct graph_layout {
    const struct call_graph *graph;
    struct point size;
    struct graph_place *places; /* for each box */
    struct graph_route *routes; /* for each edge */
};

struct graph_layout *graph_layout_new(const struct call_graph *graph);
void graph_layout_free(struct graph_layout *layout);
DEFINE_OWNED(graph_layout)

/* Fills in the rest. A graph without boxes needs no Graphviz. */
gboolean graph_layout_arrange(struct graph_layout *layout, GError **error);
