/* Small steps on libdw's debugging information entries. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symbols/ranges.h"

/* Whether an address that DWARF gives is a linker's mark for code that it discarded. */
static inline bool is_discarded_address(uint64_t address)
{
    return address <= 1 || address >= UINT64_MAX - 1;
}

/* Adds the entry's code under `item`, and returns whether it has any. */
bool entry_add_ranges(Dwarf_Die *entry, struct ranges *ranges, uint32_t item);

/* The entry's own attribute, or 0 or NULL. */
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute);
const char *entry_string(Dwarf_Die *entry, unsigned attribute);

/*
 * Visits the entries below `parent` in order, each once, where `depth` is 0 for its children. It
 * goes below an entry if `visit` returns true, down to ENTRY_DEEPEST.
 */
#define ENTRY_DEEPEST 512
typedef bool entry_visitor(Dwarf_Die *entry, unsigned depth, void *context);
void entry_walk(Dwarf_Die *parent, entry_visitor *visit, void *context);
