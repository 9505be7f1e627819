/*
 * Opens a file for libdw with only the sections that naming an address needs. Left to itself, libdw
 * inflates every section, with zlib. The file is mapped: open and use it inside a bus guard.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

enum dwarf_section {
    DWARF_ABBREVIATIONS,
    DWARF_ADDRESSES,
    DWARF_INFO,
    DWARF_LINE,
    DWARF_LINE_STRINGS,
    DWARF_RANGES,
    DWARF_RANGE_LISTS,
    DWARF_STRINGS,
    DWARF_STRING_OFFSETS,
    DWARF_UNIT_RANGES,
    DWARF_SECTION_COUNT,
};

struct dwarf_file {
    Dwarf *dwarf;
    bool is_fetched; /* as its elf_file */
    Elf *elf;
    Elf_Scn *sections[DWARF_SECTION_COUNT];
    GBytes *inflated[DWARF_SECTION_COUNT];
};

/* `file` must outlive the result. NULL if it cannot be read. */
struct dwarf_file *dwarf_file_new(const struct elf_file *file);
void dwarf_file_free(struct dwarf_file *file);
DEFINE_OWNED(dwarf_file)

/* The inflated contents of a section. Empty if there is none, or no file. */
struct cursor dwarf_file_section(const struct dwarf_file *file, enum dwarf_section section);
