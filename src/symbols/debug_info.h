/* The DWARF of one binary. Its file is mapped: open and use it inside a bus guard. */
#pragma once

#include "symbols/elf_file.h"

struct debug_info;

/* NULL if no unit has code. `shared` is dwz's file, or NULL. Both files must outlive the result. */
struct debug_info *debug_info_new(const struct elf_file *file, const struct elf_file *shared);
void debug_info_free(struct debug_info *info);
DEFINE_OWNED(debug_info)

/* As dwarf_unit_describe, but `calls` stays empty if no unit holds the address. */
void debug_info_describe(struct debug_info *info, uint64_t address, bool name_function,
                         GArray *calls);
