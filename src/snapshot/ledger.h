/* One `rss` profile, while it is written. */
#pragma once

#include "profile/recording.h"
#include "snapshot/claims.h"

struct ledger {
    struct recording *recording;
    GHashTable *frames;   /* by kind and name; a series shares it */
    GHashTable *children; /* by parent and frame */
    struct tree_writer tree;
    struct column_writer nodes, values[PAGE_PLACES];
    int64_t last_node;
};

struct ledger ledger_make(struct recording *recording, GHashTable *frames);

/* Finds or adds a node. The root is 0. */
uint32_t ledger_child(struct ledger *ledger, uint32_t parent, enum frame_kind kind,
                      const char *name);

/* The node of a kind of memory, such as "heap-free"; with a `label`, that of its child. */
uint32_t ledger_kind(struct ledger *ledger, const char *kind, const char *label);

static inline bool amounts_are_none(struct amounts amounts)
{
    return !amounts.in[IN_RAM] && !amounts.in[IN_SWAP];
}

void ledger_add(struct ledger *ledger, uint32_t node, struct amounts amounts);

/* Copies of call stacks under one node. */
struct ledger_stacks {
    const struct tree_nodes *from;
    uint32_t *copies; /* by node of `from`; the first is the node that they go under */
};

struct ledger_stacks ledger_stacks_make(const struct tree_nodes *from, uint32_t under);
void ledger_stacks_clear(struct ledger_stacks *stacks);
void ledger_add_stack(struct ledger *ledger, struct ledger_stacks *stacks, uint32_t node,
                      struct amounts amounts);

/* Adds the profile to the recording, and frees the rest. */
void ledger_finish(struct ledger *ledger, uint32_t image, uint32_t snapshot, bool with_copied);
