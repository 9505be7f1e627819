/* Everything that is read to name the addresses of one binary. Each part is read when needed. */
#pragma once

#include "profile/frames.h"
#include "symbols/debug_file.h"

struct resolver;

/* Takes over `file`, which is NULL if it is gone. The rest is as for binary_new, but borrowed. */
struct resolver *resolver_new(struct elf_file *file, const char *path, const char *build_id,
                              const struct foreign_root *root);
void resolver_free(struct resolver *resolver);

/* Whether one of its files was written since it was opened, so that answers may be wrong. */
bool resolver_is_stale(const struct resolver *resolver);

uint64_t resolver_find_symbol(struct resolver *resolver, const char *symbol);
char *resolver_name_variable(struct resolver *resolver, uint64_t address, uint64_t *offset);

/* These two need a bus guard. */
enum module_detail resolver_detail(struct resolver *resolver);

/* `struct call`s, at least one, which last until the next use. Only the first may lack a name. */
const GArray *resolver_describe(struct resolver *resolver, uint64_t address);

/* Where the function that holds `address` starts, if that is known; else `address`. */
uint64_t resolver_function_start(struct resolver *resolver, uint64_t address);

/* Whether its DWARF came from another machine. */
bool resolver_has_fetched_lines(const struct resolver *resolver);
