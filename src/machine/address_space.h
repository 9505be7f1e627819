/* Processes that run in one address space, as after vfork or clone with CLONE_VM. */
#pragma once

#include <glib.h>

/*
 * For each pid (an int), the index of the first one with the same address space: mostly its own.
 * Free with g_free. Where the kernel refuses kcmp, every process has a space of its own.
 */
size_t *address_spaces_match(const GArray *pids);
