/* Processes that run in one address space, as after vfork or clone with CLONE_VM. */
#pragma once

#include "machine/machine.h"

/* What spaces_match gives, for an array of int. Free with g_free. */
size_t *address_spaces_match(struct machine *machine, const GArray *pids);
