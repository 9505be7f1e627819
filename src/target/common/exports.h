/*
 * The symbols that loaded objects export. dlsym will not do: it allocates when a name is missing,
 * and our first call may come from inside an allocator that holds its lock.
 */
#pragma once

#include "target/common/objects.h"

/* What one object's dynamic section says. */
struct exports {
    uintptr_t bias;
    ElfW(Sym) * symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *old_hash;
    const ElfW(Rela) * relocations;
    size_t relocations_size;
};

struct exports exports_of(const struct object *object);
/* Both give NULL if the object does not export the name. */
ElfW(Sym) * exports_symbol(const struct exports *exports, const char *name);
void *exports_address(const struct exports *exports, const char *name);

/* In a library that the loader does not know: the first of its list. Else NULL. */
extern const struct link_map *exports_scope;
/* The first definition in that list, up to and with libc, and the file that has it; or NULL. */
void *exports_search_scope(const char *name, struct exports *file);

/* The function that each name would be bound to without us, or NULL. */
void exports_find_next(const struct object *ours, const char *const *names, void **functions,
                       size_t count);

/* Makes our own exports that have no next function invisible to objects loaded from now on. */
void exports_withdraw_missing(const struct object *ours, const char *const *names,
                              void *const *functions, size_t count);
