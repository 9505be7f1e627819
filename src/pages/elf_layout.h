/* Which segment, section and symbol each address of one ELF file is in. */
#pragma once

#include "symbols/debug_file.h"

enum layout_depth {
    LAYOUT_FILES,
    LAYOUT_SECTIONS, /* and segments */
    LAYOUT_SYMBOLS,
};

#define NO_SEGMENT "[no segment]"
#define NO_SECTION "[no section]"
#define NO_SYMBOL "[no symbol]"

/* It reaches to the start of the next. */
struct layout_span {
    uint64_t start;
    const char *segment, *section;
    const char *symbol; /* may be mangled: use elf_layout_symbol */
};

struct elf_layout {
    GArray *loads;     /* of GElf_Phdr */
    GArray *spans;     /* from address 0, and then one that starts at UINT64_MAX and has no names */
    GArray *shortcuts; /* of uint32_t: the span at each multiple of 4 KiB, as far as that pays */
    GStringChunk *names;
    bool *demangled; /* for each span */
    bool stripped;   /* symbols were wanted, and only exported ones were found */
};

/* Copies all it needs. `path` and `root` are for finding the symbols of a stripped file. */
struct elf_layout *elf_layout_new(const struct elf_file *file, enum layout_depth depth,
                                  const char *path, const struct foreign_root *root);
/* One span, whose every name is the constant `label`; with NULL, the three names above. */
struct elf_layout *elf_layout_new_plain(const char *label);
void elf_layout_free(struct elf_layout *layout);

/* The index of the span that holds `address`. */
size_t elf_layout_find(const struct elf_layout *layout, uint64_t address);

static inline const struct layout_span *elf_layout_span(const struct elf_layout *layout,
                                                        size_t index)
{
    return &g_array_index(layout->spans, struct layout_span, index);
}

/* A span's symbol, demangled. One thread at a time may ask. */
const char *elf_layout_symbol(struct elf_layout *layout, size_t index);
