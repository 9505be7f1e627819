/* The list of source files in the header of a unit's line program. */
#pragma once

#include "symbols/dwarf_file.h"

struct source_header {
    struct cursor list; /* the folders, then the files */
    unsigned version, offset_size;
    const char *compilation_folder;         /* or NULL */
    const struct dwarf_file *file, *shared; /* for their strings; `shared` may be NULL */
};

struct source_files;

struct source_files *source_files_new(const struct source_header *header);
void source_files_free(struct source_files *files);

/* A file's path, absolute if the unit tells enough; NULL for a bad number. `files` owns it. */
const char *source_files_path(struct source_files *files, uint64_t number);
