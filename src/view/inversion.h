/*
 * A view's paths from their leaves to the root. That tree has a node for nearly every frame of
 * every path, so it grows only where it is looked at, and keeps what it has for the next look.
 */
#pragma once

#include "view/excerpt.h"

struct inverted_node {
    struct excerpt_box box; /* its own value is known once it is split; `leads` is not used */
    uint32_t parent;
    uint32_t first_climber, climber_count; /* the paths that start with this node's */
    uint32_t first_child, child_count;     /* `first_child` is 0 until it is split */
};

struct inversion {
    const struct view *view;
    GArray *nodes; /* of struct inverted_node: the root first, and parents before children */
    size_t size;   /* the most bytes that it keeps between two looks */
    /* The rest is its own. */
    GMutex lock;
    struct climber *climbers, *spare;
    struct inverted_node *by_frame;
    uint32_t *met_frames;
    size_t climber_count;
};

struct inversion *inversion_new(const struct view *view);
void inversion_free(struct inversion *inversion);

/* Threads take turns: the rest may be used only between these two. */
void inversion_enter(struct inversion *inversion);
void inversion_leave(struct inversion *inversion);

static inline struct inverted_node *inversion_node(const struct inversion *inversion, uint32_t node)
{
    return &g_array_index(inversion->nodes, struct inverted_node, node);
}

/* Gives a node its children, unless it has them. Nodes may move. */
void inversion_split(struct inversion *inversion, uint32_t node);

/* For each node, whether its frame or one below it is among `matching`. Free with g_free. */
bool *inversion_mark_leads(const struct inversion *inversion, const bool *matching);
