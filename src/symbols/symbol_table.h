/* The functions and objects that an ELF file defines. */
#pragma once

#include "symbols/elf_file.h"

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_OBJECT,
    SYMBOL_ANY, /* either of those */
    SYMBOL_KIND_COUNT,
};

struct symbol {
    const char *name; /* as in the file: mangled, and perhaps with a version or a clone's suffix */
    uint64_t address, size;
};

struct symbol_table;

/* Reads the section of `type`, SHT_SYMTAB or SHT_DYNSYM; else NULL. `file` must outlive it. */
struct symbol_table *symbol_table_new(const struct elf_file *file, uint32_t type);
void symbol_table_free(struct symbol_table *table);
DEFINE_OWNED(symbol_table)

/* Finds the symbol whose size covers `address`. Of aliases, it gives the most public. */
bool symbol_table_at(struct symbol_table *table, enum symbol_kind kind, uint64_t address,
                     struct symbol *symbol);

/*
 * Each byte that a symbol covers, once: an array of struct symbol by rising address. Of aliases it
 * has the most public, and a symbol with another inside it comes in two parts.
 */
GArray *symbol_table_tile(struct symbol_table *table);

/* The most public alias of the function called `name`, if that is a reserved name; else NULL. */
const char *symbol_table_public_alias(struct symbol_table *table, const char *name);

/* Finds a symbol by name, whatever its version. It looks at every entry. */
bool symbol_table_named(const struct symbol_table *table, const char *name, struct symbol *symbol);
