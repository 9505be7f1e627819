/*
 * The source file and line of each address in one unit. libdw would build and sort every row of the
 * unit to answer for one address. This keeps a bookmark into the line program every few rows.
 */
#pragma once

#include "symbols/dwarf_file.h"

struct line_table;

/* Never NULL: a unit with no table, or a damaged one, has no lines. `shared` may be NULL. */
struct line_table *line_table_new(Dwarf_Die *unit, const struct dwarf_file *file,
                                  const struct dwarf_file *shared);
void line_table_free(struct line_table *table);

struct source_line {
    uint32_t file; /* the unit's number for it */
    uint32_t line; /* 0 for code that stems from no one line */
};

bool line_table_find(const struct line_table *table, uint64_t address, struct source_line *found);

/* As source_files_path. */
const char *line_table_path(struct line_table *table, uint64_t file);
