/* Call stacks merged as they are read, so that memory follows the tree and not the file. */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

/* A key is an index of a frame, or an address that has yet to be replaced by one. */
struct stack_node {
    uint64_t key;
    uint32_t parent;
};

struct stack_tree {
    GArray *nodes; /* node 0 is the empty stack */
    uint32_t *slots;
    size_t slot_count;
    bool is_full; /* stacks were dropped */
};

struct stack_tree *stack_tree_new(void);
void stack_tree_free(struct stack_tree *stacks);
DEFINE_OWNED(stack_tree)

uint32_t stack_tree_child(struct stack_tree *stacks, uint32_t parent, uint64_t key);
/* `keys` holds uint64_t, innermost first. */
uint32_t stack_tree_add(struct stack_tree *stacks, const GArray *keys);
/* Fails if the tree is full. */
gboolean stack_tree_check(const struct stack_tree *stacks, GError **error);

enum trimming {
    TRIM_NOTHING,
    TRIM_WRAPPERS,  /* operator new and strdup, at the leaf */
    TRIM_ALLOCATOR, /* also malloc, a profiler, and all that they call */
};

/*
 * Adds the tree to the recording, once all keys are frames. Gives the new node in which each stack
 * ends, to be freed with g_free.
 */
uint32_t *stack_tree_store(const struct stack_tree *stacks, enum trimming trimming,
                           struct recording *recording, uint32_t *tree);
