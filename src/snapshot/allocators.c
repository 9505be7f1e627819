#include "snapshot/allocators.h"

#include <fcntl.h>

#include "base/compare.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/process.h"
#include "machine/remote/files.h"
#include "probe/maps_line.h"
#include "snapshot/large_block_search.h"
#include "symbols/remote_binary.h"
#include "symbols/symbol_table.h"

#define GLIBC_ARENA ((uint64_t)64 << 20)
#define GO_ARENA ((uint64_t)64 << 20)

static const struct sign {
    enum allocator allocator;
    const char *library, *symbol;
} signs[] = {
    {ALLOCATOR_JEMALLOC, "libjemalloc", "mallctl"},
    {ALLOCATOR_JEMALLOC, "libjemalloc", "je_malloc"},
    {ALLOCATOR_JEMALLOC, "libjemalloc", "_rjem_malloc"},
    {ALLOCATOR_TCMALLOC, "libtcmalloc", "tc_malloc"},
};

static bool maps_library(const GArray *mappings, const char *prefix)
{
    for (size_t i = 0; i < mappings->len; i++)
        if (g_str_has_prefix(text_base_name(g_array_index(mappings, struct mapping, i).name),
                             prefix))
            return true;
    return false;
}

static const struct mapping *find_executable(int process_fd, const GArray *mappings)
{
    g_autofree char *path = process_read_link(process_fd, "exe");
    for (size_t i = 0; path && i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        g_autofree char *name =
            g_strconcat(mapping->name, mapping->flags & MAPPING_DELETED ? MAPS_DELETED : "", NULL);
        if (g_str_equal(name, path))
            return mapping;
    }
    return NULL;
}

static struct elf_file *open_executable(int process_fd, const GArray *mappings)
{
    struct stat status;
    if (!process_is_remote(process_fd))
        return elf_file_new(
            file_open_located(openat(process_fd, "exe", O_PATH | O_CLOEXEC), &status));
    const struct mapping *mapping = find_executable(process_fd, mappings);
    struct elf_file *head =
        mapping ? elf_file_new(remote_file_open_head(process_fd, mapping)) : NULL;
    struct foreign_root root = foreign_root_make(-1);
    struct elf_file *file =
        head ? remote_binary_complete(head, process_fd, mapping, NEED_SYMBOLS, &root) : NULL;
    foreign_root_clear(&root);
    return file;
}

/* With bytes or without, since a debug file may stand in for the executable. */
static bool has_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; file && i < file->section_count; i++)
        if (g_str_equal(file->sections[i].name, name))
            return true;
    return false;
}

struct allocators allocators_identify(int process_fd, const GArray *mappings)
{
    OWNED(elf_file) executable = open_executable(process_fd, mappings);
    OWNED(symbol_table)
    symbols = executable ? symbol_table_new(executable, SHT_SYMTAB)
                               ?: symbol_table_new(executable, SHT_DYNSYM)
                         : NULL;
    struct allocators found = {
        .has_go = has_section(executable, ".go.buildinfo") || has_section(executable, ".gopclntab"),
        /* glibc's start code brings this note, also into a static program. */
        .has_glibc = maps_library(mappings, "libc.so.6") || maps_library(mappings, "libc-2.") ||
                     has_section(executable, ".note.ABI-tag"),
    };
    found.of_malloc = found.has_glibc ? ALLOCATOR_GLIBC : ALLOCATOR_UNKNOWN;
    struct symbol symbol;
    for (const struct sign *sign = signs; sign < signs + G_N_ELEMENTS(signs); sign++)
        if (maps_library(mappings, sign->library) ||
            (symbols && symbol_table_named(symbols, sign->symbol, &symbol)))
            found.of_malloc = sign->allocator;
    return found;
}

/* An arena is aligned to its size, and what it does not use yet is inaccessible. */
static bool is_glibc_arena(const GArray *mappings, const struct mapping *mapping)
{
    const struct mapping *rest = mappings_find(mappings, mapping->end);
    bool no_reserve = mapping->flags & MAPPING_NO_RESERVE;
    if (mapping->start % GLIBC_ARENA)
        return false;
    if (mapping->end % GLIBC_ARENA == 0)
        return no_reserve;
    return rest && !rest->inode && g_str_has_prefix(rest->protection, "---") &&
           rest->end >= (mapping->end | (GLIBC_ARENA - 1)) + 1;
}

static bool joins(const struct mapping *lower, const struct mapping *upper)
{
    return lower->end == upper->start && !lower->inode && !upper->inode &&
           !((lower->flags | upper->flags) & MAPPING_NO_RESERVE);
}

/* Go names its mappings where the kernel lets it. Else its heap is what fills aligned arenas. */
static const char *go_label(const GArray *mappings, const struct mapping *mapping)
{
    if (g_str_has_prefix(mapping->name, "[anon: Go: "))
        return g_str_has_prefix(mapping->name, "[anon: Go: heap]") ? "Go heap" : "Go runtime";
    const struct mapping *all = (const struct mapping *)mappings->data;
    const struct mapping *first = mapping, *last = mapping;
    while (first > all && joins(first - 1, first))
        first--;
    while (last + 1 < all + mappings->len && joins(last, last + 1))
        last++;
    return !(mapping->flags & MAPPING_NO_RESERVE) && (first->start | last->end) % GO_ARENA == 0
               ? "Go heap"
               : NULL;
}

static const char *break_label(struct allocators allocators)
{
    return allocators.of_malloc == ALLOCATOR_TCMALLOC ? "tcmalloc"
           : allocators.has_glibc                     ? "glibc main arena"
                                                      : "program break";
}

GArray *allocators_find_regions(struct allocators allocators, int process_fd,
                                const GArray *mappings, const GArray *resident, bool guess)
{
    GArray *claims = claims_new();
    struct large_block_search search = large_block_search_make(process_fd);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        uint64_t start = mapping->start, end = mapping->end;
        if (mapping->inode || !g_str_equal(mapping->protection, "rw-p"))
            continue;
        bool unnamed = !*mapping->name || g_str_has_prefix(mapping->name, "[anon: glibc: malloc");
        if (g_str_equal(mapping->name, "[heap]"))
            claims_add(claims, start, end, break_label(allocators), REGION_BREAK);
        else if (allocators.has_go && go_label(mappings, mapping))
            claims_add(claims, start, end, go_label(mappings, mapping), REGION_OTHER);
        else if (unnamed && allocators.has_glibc && is_glibc_arena(mappings, mapping) &&
                 allocators.of_malloc != ALLOCATOR_JEMALLOC)
            claims_add(claims, start, end, "glibc thread arenas", REGION_ARENA);
        else if (guess && allocators.of_malloc == ALLOCATOR_JEMALLOC &&
                 (strstr(mapping->name, "jemalloc") ||
                  (unnamed && mapping->flags & MAPPING_NO_RESERVE)))
            claims_add(claims, start, end, "jemalloc", REGION_OTHER);
        else if (unnamed && guess && allocators.has_glibc)
            large_block_search_add(&search, mapping, resident);
    }
    g_autoptr(GArray) blocks = large_block_search_finish(&search, process_fd);
    for (size_t i = 0; i < blocks->len; i++) {
        struct page_run block = g_array_index(blocks, struct page_run, i);
        claims_add(claims, block.start, block.end, "glibc large blocks", REGION_OTHER);
    }
    g_array_sort(claims, compare_first_words);
    return claims;
}
