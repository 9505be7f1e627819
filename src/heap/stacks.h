/*
 * Copies an image's tree of call stacks into a recording's, which leaves some frames out. The
 * state's nodes never change, so most of this is done while the program runs.
 */
#pragma once

#include "heap/names.h"

struct image_stacks {
    struct tree_writer tree;
    GArray *placed; /* of struct placed_node, by the state's node */
    bool damaged;
};

/* A node of the recording's tree, for each of the two parts that a node of the state can play. */
struct placed_node {
    uint32_t as_parent, as_leaf;
};

struct image_stacks *image_stacks_new(void);
void image_stacks_free(struct image_stacks *stacks);

/* Names and copies the new nodes. Unless it is the `last` call, it stops at one not yet written. */
void image_stacks_update(struct heap_image *image, struct namer *namer, bool last);
