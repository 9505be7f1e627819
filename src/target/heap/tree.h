/*
 * The tree of call stacks, which all threads share without a lock.
 *
 * The state has each node's parent. The links downward are private. Siblings form a search tree on
 * the bits of their keys' hashes, so that a new chain of nodes is written in sequence, where a hash
 * table would cost a cache miss for each.
 */
#pragma once

#include "target/heap/memory.h"

struct tree_links {
    uint32_t key;
    uint32_t below; /* the first child; of a leaf, its first site */
    uint32_t siblings[2];
};

#define TREE_SEGMENT_NODES (HEAP_SEGMENT / sizeof(struct heap_node))

extern struct tree_links *tree_segments[HEAP_MOST_SEGMENTS];

bool tree_start(void);

/* Puts a new node into the empty `link`. Returns what is there afterwards, or 0 if out of room. */
uint32_t tree_add(uint32_t *link, uint32_t parent, uint32_t key);

HOT struct tree_links *tree_links(uint32_t node)
{
    return &tree_segments[node / TREE_SEGMENT_NODES][node % TREE_SEGMENT_NODES];
}

/* Finds or adds a child; 0 if there is no room. */
HOT uint32_t tree_child(uint32_t parent, uint32_t key)
{
    uint32_t *link = &tree_links(parent)->below;
    for (uint32_t bits = scramble(key);; bits >>= 1) {
        uint32_t node = acquire(*link);
        if (unlikely(!node) && !(node = tree_add(link, parent, key)))
            return 0;
        struct tree_links *links = tree_links(node);
        if (links->key == key)
            return node;
        link = &links->siblings[bits & 1];
    }
}
