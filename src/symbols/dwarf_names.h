/* The qualified names of the functions that DWARF describes. */
#pragma once

#include <elfutils/libdw.h>

struct dwarf_names;

struct dwarf_names *dwarf_names_new(void);
void dwarf_names_free(struct dwarf_names *names);

/* The name of a function or an inlined call, which lasts as long as `names`; or NULL. */
const char *dwarf_names_of(struct dwarf_names *names, Dwarf_Die *entry);
