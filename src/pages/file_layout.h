/* Splits the mappings of ELF files into segments, sections and symbols. */
#pragma once

#include "base/cleanup.h"
#include "profile/mappings.h"

/* Addresses in the process. Each name is a named row, such as "[no symbol]", where there is none.
 */
struct file_piece {
    uint64_t start, end;
    const char *file, *segment, *section, *symbol; /* they last as long as the layouts */
};

/* Keeps what it has read of each file, for other processes and later snapshots. */
struct file_layouts;

struct file_layouts *file_layouts_new(void);
void file_layouts_free(struct file_layouts *layouts);
DEFINE_OWNED(file_layouts)

/*
 * Appends to `pieces`, by rising address, those that tile the part of mapping `index` that belongs
 * to a file: all of a file's mapping, the .bss at the start of an anonymous one, and else nothing.
 */
void file_layouts_split(struct file_layouts *layouts, int process_fd, const GArray *mappings,
                        size_t index, GArray *pieces);
