/*
 * The paths of one or more profiles. Node 0 is the root and has no frame; a parent comes before its
 * children. Siblings may have equal frames, and a node may have no rows: views merge and drop
 * those.
 */
#pragma once

#include "profile/column.h"

struct tree {
    /* One value for each node but the root. */
    struct column parents; /* the node's index minus its parent's */
    struct column frames;
};

/* Starts as {0}, with the root in it. */
struct tree_writer {
    struct column_writer parents, frames;
};

static inline uint32_t tree_writer_add(struct tree_writer *writer, uint32_t parent, uint32_t frame)
{
    uint32_t node = (uint32_t)writer->parents.count + 1;
    column_writer_add(&writer->parents, node - parent);
    column_writer_add(&writer->frames, frame);
    return node;
}

struct tree tree_writer_finish(struct tree_writer *writer);
void tree_clear(struct tree *tree);

/* A tree that is unpacked and checked. */
struct tree_nodes {
    uint32_t count; /* with the root */
    struct tree_node {
        uint32_t parent, frame;
    } node[];
};

/* Checks each parent, and that each frame is from 1 to `frame_count` - 1. Free with g_free. */
struct tree_nodes *tree_unpack(const struct tree *tree, size_t frame_count, GError **error);

/* Unpacks a column of steps from one node to the next, starting at 0. Free with g_free. */
uint32_t *tree_unpack_steps(const struct column *steps, uint32_t node_count, GError **error);
