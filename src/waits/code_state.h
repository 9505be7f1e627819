/* What the files behind code.h share. */
#pragma once

#include "waits/code.h"
#include "waits/code_file.h"

struct code {
    GHashTable *files;            /* from its number to a struct code_file */
    GHashTable *rules;            /* from a location to a struct unwind_rule */
    struct code_file *last_named; /* the only one whose symbols are in memory; or NULL */
    struct frames names;          /* only its strings are used: for generated code */
};

struct code_place {
    struct code_file *file; /* NULL for generated code */
    uint64_t address;       /* as in the ELF file */
};

struct code_place code_place_of(struct code *code, uint64_t location);

/* Eight bytes of the process, at any alignment. */
bool code_read_generated(const struct code_walk *walk, uint64_t address, uint64_t *word);
/* As code_rule, but it knows generated code too. */
struct unwind_rule code_rule_in_walk(struct code *code, const struct code_walk *walk,
                                     uint64_t location);
