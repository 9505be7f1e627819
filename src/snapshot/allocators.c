#include "snapshot/allocators.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/symbol_table.h"

#define GLIBC_ARENA ((uint64_t)64 << 20)
#define GO_ARENA ((uint64_t)64 << 20)
/* Pages of a resident run that are looked at for the start of a large block. */
#define MOST_PROBES 256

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

struct allocators allocators_identify(int process_fd, const GArray *mappings)
{
    struct stat status;
    OWNED(elf_file)
    executable =
        elf_file_new(file_open_located(openat(process_fd, "exe", O_PATH | O_CLOEXEC), &status));
    OWNED(symbol_table)
    symbols = executable ? symbol_table_new(executable, SHT_SYMTAB)
                               ?: symbol_table_new(executable, SHT_DYNSYM)
                         : NULL;
    struct allocators found = {
        .has_go = executable && (elf_file_section_named(executable, ".go.buildinfo") ||
                                 elf_file_section_named(executable, ".gopclntab")),
        /* glibc's start code brings this note, also into a static program. */
        .has_glibc = maps_library(mappings, "libc.so.6") || maps_library(mappings, "libc-2.") ||
                     (executable && elf_file_section_named(executable, ".note.ABI-tag")),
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

/* A block with a mapping of its own starts with a word of 0 and its size, with only bit 1 set. */
static uint64_t large_block_size(int memory_fd, uint64_t address, uint64_t end)
{
    uint64_t header[2], page = (uint64_t)getpagesize();
    if (pread(memory_fd, header, sizeof header, (off_t)address) != sizeof header || header[0] ||
        header[1] % page != 2 || header[1] - 2 > end - address)
        return 0;
    return header[1] - 2;
}

/* Only resident pages are read, since reading any other would bring it in. */
static void claim_large_blocks(int memory_fd, const struct mapping *mapping, const GArray *resident,
                               GArray *claims)
{
    uint64_t at = mapping->start;
    for (size_t i = page_runs_after(resident, at); i < resident->len && at < mapping->end; i++) {
        struct page_run run = g_array_index(resident, struct page_run, i);
        at = MAX(at, run.start);
        for (int probes = 0; at < MIN(run.end, mapping->end) && probes < MOST_PROBES;) {
            uint64_t size = large_block_size(memory_fd, at, mapping->end);
            if (size)
                claims_add(claims, at, at + size, "glibc large blocks", REGION_OTHER);
            probes = size ? 0 : probes + 1;
            at += size ?: (uint64_t)getpagesize();
        }
    }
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
    int memory_fd =
        guess && allocators.has_glibc ? openat(process_fd, "mem", O_RDONLY | O_CLOEXEC) : -1;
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
        else if (unnamed && memory_fd >= 0)
            claim_large_blocks(memory_fd, mapping, resident, claims);
    }
    if (memory_fd >= 0)
        close(memory_fd);
    return claims;
}
