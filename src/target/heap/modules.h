/* The loaded objects that stacks have passed through, and their entries in the state. */
#pragma once

#include "target/common/objects.h"
#include "target/heap/system.h"

struct loaded_module;

/* In a new program, enters all that it starts with, while it has one thread. */
void modules_start(bool forked);
/* No other thread may be in the library. */
void modules_end(void);

/* The module at an address, or NULL. The caller must not hold the lock. */
struct loaded_module *module_find(uintptr_t address);

const struct object *module_object(const struct loaded_module *module);

/* Its index in this image's state, or 0 if the state is full. The caller holds the lock. */
uint32_t module_index(struct loaded_module *module);

/* If `block` is the path of a module, the loader has unloaded that: forgets it, and gives its span.
 */
bool modules_forget(const void *block, struct span *span);

/* The part of the start that takes the loader's lock, if it is to come earlier. It needs ours. */
void modules_list(void);
