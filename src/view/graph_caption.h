/* The words in a graph's box and above the graph. They are safe for a terminal, but not for XML. */
#pragma once

#include "view/graph.h"

struct caption_line {
    char *text;
    int size; /* of its letters, in pixels */
    const char *class;
};

/* These return arrays of struct caption_line. */
GArray *graph_caption_of_box(const struct call_graph *graph, const struct graph_box *box);
GArray *graph_caption_of_whole(const struct call_graph *graph);

struct unit_text graph_amount_text(const struct call_graph *graph, struct graph_amount amount);
