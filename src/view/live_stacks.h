/* The distinct stacks of one image's live blocks and mapped ranges, with absolute addresses. */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

struct live_stack {
    uint64_t address; /* the return address of its leaf */
    uint32_t caller;
    int64_t bytes;
    bool is_live;
};

struct live_stacks {
    const struct recording *recording;
    uint32_t image;
    GArray *list; /* of struct live_stack; 0 is the empty stack */
    GHashTable *index;
    const struct module_place **places; /* for each module */
};

struct live_stacks *live_stacks_new(const struct recording *recording, uint32_t image);
void live_stacks_free(struct live_stacks *stacks);
DEFINE_OWNED(live_stacks)

/*
 * Finds the stack of a tree's node, or adds it. `known` starts with 0 for each node, and remembers.
 * Fails if the recording does not say where one of its modules lay.
 */
gboolean live_stacks_find(struct live_stacks *stacks, const struct tree_nodes *tree,
                          uint32_t *known, uint32_t node, uint32_t *stack, GError **error);

static inline struct live_stack *live_stacks_get(const struct live_stacks *stacks, uint32_t stack)
{
    return &g_array_index(stacks->list, struct live_stack, stack);
}
