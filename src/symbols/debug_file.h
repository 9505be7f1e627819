/* Finds the separate files that hold a binary's symbols and DWARF. */
#pragma once

#include "symbols/elf_file.h"

/*
 * The debug file of the binary at `path`, or NULL. It looks by build id, then by the debug link in
 * `binary`, below `root_fd` before our own root, and then asks debuginfod. Only a file of the same
 * build is returned. `build_id` and `binary` may be NULL, and `root_fd` may be -1.
 */
struct elf_file *debug_file_find(int root_fd, const char *path, const char *build_id,
                                 const struct elf_file *binary);

/* The file in which dwz put what `debug` shares with others, or NULL. */
struct elf_file *debug_file_find_shared(int root_fd, const struct elf_file *debug);
