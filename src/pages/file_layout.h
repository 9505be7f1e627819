/* Splits the mappings of ELF files into segments, sections and symbols. */
#pragma once

#include "base/cleanup.h"
#include "pages/elf_layout.h"
#include "profile/mappings.h"

/* Addresses in the process. Each name is a named row, such as "[no symbol]", where there is none.
 */
struct file_piece {
    uint64_t start, end;
    const char *file, *segment, *section, *symbol; /* they last as long as the layouts */
};

/* Keeps what it has read of each file, for other processes and later snapshots. */
struct file_layouts;

/* Reads no more of each file than `depth` needs. */
struct file_layouts *file_layouts_new_to_depth(enum layout_depth depth, uint32_t page_size);
void file_layouts_free(struct file_layouts *layouts);
DEFINE_OWNED(file_layouts)

/* Fetches the files of another machine's process side by side, which saves round trips. */
void file_layouts_prepare(struct file_layouts *layouts, int process_fd, const GArray *mappings);

/*
 * Appends to `pieces`, by rising address, those that tile the part of mapping `index` that belongs
 * to a file: all of a file's mapping, the .bss at the start of an anonymous one, and else nothing.
 */
void file_layouts_split(struct file_layouts *layouts, int process_fd, const GArray *mappings,
                        size_t index, GArray *pieces);

/* The two steps of that, for a caller that adds up many processes before it splits. */

/* One file, whichever processes map it. It lasts as long as the layouts. */
struct mapped_file;

struct placement {
    struct mapped_file *file;  /* NULL if no part of the mapping belongs to one */
    uint64_t end;              /* of that part, which starts with the mapping */
    struct elf_layout *layout; /* has one span, where the file is not loaded as a program */
    uint64_t address;          /* of the mapping's start, in the layout */
};

/* Whether the addresses from `start` up to `end`, which are in the mapping, have the same names. */
bool placement_is_one_piece(const struct placement *placement, const struct mapping *mapping,
                            uint64_t start, uint64_t end);

/* `previous`, that of the mapping before, saves time and may be NULL. It is thread-safe. */
struct placement file_layouts_place(struct file_layouts *layouts, int process_fd,
                                    const GArray *mappings, size_t index,
                                    const struct placement *previous);

/* Its path. If another file got that name before, its device and inode follow. */
const char *file_layouts_name(struct file_layouts *layouts, struct mapped_file *file);
