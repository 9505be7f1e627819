/*
 * The symbols that loaded objects export. dlsym will not do: it allocates when a name is missing,
 * and our first call may come from inside an allocator that holds its lock.
 */
#pragma once

#include "target/common/objects.h"

/* The function that each name would be bound to without us, or NULL. */
void exports_find_next(const struct object *ours, const char *const *names, void **functions,
                       size_t count);

/* Makes our own exports that have no next function invisible to objects loaded from now on. */
void exports_withdraw_missing(const struct object *ours, const char *const *names,
                              void *const *functions, size_t count);
