/*
 * The layout of an ELF file of any class or machine. Bytes are copied, never mapped, so a file that
 * is cut short or rewritten makes reads fail or go stale, and nothing worse.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/cursor.h"

struct elf_section {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
};

struct elf_file {
    int fd;
    Elf *elf;
    struct stat status; /* when it was opened */
    char *build_id;     /* in hexadecimal, or NULL */
    bool is_fetched;    /* from another machine, so no path in it names a file here */
    GElf_Phdr *segments;
    struct elf_section *sections; /* by their index in the file */
    size_t segment_count, section_count;
};

/* Takes over `fd`, which may be -1. NULL unless it is a regular file in ELF format. */
struct elf_file *elf_file_new(int fd);
/* The same, but `fd` stays the caller's. */
struct elf_file *elf_file_borrow(int fd);
/*
 * Opens an untrusted path: a FIFO or a device there is never opened. With a `root_fd` other than
 * -1, the path and its symbolic links are resolved as if that folder were the root.
 */
struct elf_file *elf_file_open(int root_fd, const char *path);
void elf_file_free(struct elf_file *file);
DEFINE_OWNED(elf_file)

/* Whether the file was written since `status` was taken. */
bool elf_file_changed_since(const struct elf_file *file, const struct stat *status);

/* The folder that holds the file now, to be freed with g_free. */
char *elf_file_folder(const struct elf_file *file);

bool elf_file_has_dwarf(const struct elf_file *file);

/* Each gives the first match, or NULL. A section without bytes in the file matches no name. */
Elf_Scn *elf_file_section_named(const struct elf_file *file, const char *name);
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type);

/* A section's contents, which last as long as its file. Empty for NULL or a damaged section. */
struct cursor elf_section_bytes(Elf_Scn *section);

/* Where the byte that is loaded at `address` lies in the file. */
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* A copy of exactly these bytes, to be freed with g_free; else NULL. */
void *elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size);

/* The rest of `bytes` as a build id, to be freed with g_free. NULL if there are none. */
char *build_id_format(struct cursor bytes);
