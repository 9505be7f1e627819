/* An ordered map, as a treap. Nothing recurses, since stacks may be small. The caller holds the
 * lock. */
#pragma once

#include "target/heap/system.h"

typedef unsigned __int128 ordered_key;

struct ordered_entry {
    ordered_key key;
    struct ordered_entry *children[2];
    uint64_t size, serial;
    uint32_t index;
};

HOT ordered_key ordered_key_of(uint64_t major, uint64_t minor)
{
    return (ordered_key)major << 64 | minor;
}

struct ordered_entry *ordered_find(struct ordered_entry *root, ordered_key key);

/* The key must be new. NULL if there is no room. */
struct ordered_entry *ordered_add(struct ordered_entry **root, ordered_key key);

/* Takes out the keys from `first` to `last`, and shows each entry to `visit`. */
void ordered_remove(struct ordered_entry **root, ordered_key first, ordered_key last,
                    void (*visit)(const struct ordered_entry *, void *), void *context);
