/*
 * Swaps the pointers to the allocator's functions, in the data of every loaded file, for pointers
 * to the wrappers. That covers the linkage tables, whatever their protection, and variables too.
 * The allocator's symbols get the wrappers' addresses, so the loader binds later files by itself.
 */
#pragma once

#include "heap/attach/target.h"

struct pointer_swap {
    uint64_t address, from, to;
};

/* An array of struct pointer_swap that would hook the target, or unhook it. It reads while that
 * runs. */
GArray *hooks_find_swaps(const struct target *target, bool to_wrappers);

/* Through a halted thread. A pointer that has changed meanwhile is left alone. */
gboolean hooks_swap(int tid, const GArray *swaps, GError **error);
