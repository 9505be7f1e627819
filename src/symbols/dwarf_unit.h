/* One compilation unit. Its functions, and each function's inlined calls, are indexed on demand. */
#pragma once

#include "symbols/dwarf_names.h"
#include "symbols/line_table.h"

struct dwarf_unit;

/* `entry` is the unit's own, or its skeleton. Takes over `lines`. `folder` holds its file;
 * with NULL, no split unit is looked for. */
struct dwarf_unit *dwarf_unit_new(Dwarf_Die *entry, struct line_table *lines, const char *folder);
void dwarf_unit_free(struct dwarf_unit *unit);

/*
 * Fills an empty array with `struct call`s, at least one. The first is left without a name unless
 * `name_function`. Their strings last as long as `unit` and `names`.
 */
void dwarf_unit_describe(struct dwarf_unit *unit, struct dwarf_names *names, uint64_t address,
                         bool name_function, GArray *calls);
