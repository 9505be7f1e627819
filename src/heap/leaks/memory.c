#include "heap/leaks/memory.h"

#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "machine/pagemap.h"

#define BATCH ((uint64_t)256 << 10)
#define MOST_KEPT ((uint64_t)256 << 20)

struct memory memory_make(void)
{
    return (struct memory){-1, g_array_new(FALSE, FALSE, sizeof(struct page_run)),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void memory_clear(struct memory *memory)
{
    g_array_unref(memory->runs);
    g_hash_table_unref(memory->kept);
}

struct page_search {
    GArray *runs;
    const struct mapping *mapping;
};

static bool add_pages(void *context, uint64_t address, const uint64_t *words, size_t count)
{
    const struct page_search *search = context;
    uint64_t page = (uint64_t)getpagesize();
    uint64_t unchanged = search->mapping->protection[3] == 's' ? 0 : PAGEMAP_FILE;
    for (size_t i = 0; i < count; i++, address += page)
        if ((words[i] & PAGEMAP_PRESENT || pagemap_is_swapped(words[i])) && !(words[i] & unchanged))
            page_runs_append(search->runs, (struct page_run){address, address + page},
                             search->mapping->start);
    return true;
}

static bool is_device(const struct mapping *mapping)
{
    const char *name = mapping->name;
    return mapping->flags & MAPPING_DEVICE || g_str_has_prefix(name, "anon_inode:") ||
           g_str_has_prefix(name, "[v") || g_str_has_prefix(name, "/secretmem") ||
           (g_str_has_prefix(name, "/dev/") && !g_str_equal(name, "/dev/zero") &&
            !g_str_has_prefix(name, "/dev/shm/") && !g_str_has_prefix(name, "/dev/hugepages/"));
}

gboolean memory_add_mapping(struct memory *memory, const struct pagemap *pagemap,
                            const struct mapping *mapping, GError **error)
{
    struct page_search search = {memory->runs, mapping};
    bool is_read_only_file = mapping->protection[3] == 's' && mapping->protection[1] != 'w' &&
                             !(mapping->flags & MAPPING_DELETED);
    return is_device(mapping) || is_read_only_file ||
           pagemap_walk(pagemap, (struct page_run){mapping->start, mapping->end}, add_pages,
                        &search, error);
}

static gboolean read_bytes(const struct memory *memory, const struct page_run *run,
                           uint64_t address, void *buffer, size_t size, GError **error)
{
    const char *kept = g_hash_table_lookup(memory->kept, GSIZE_TO_POINTER(run->start));
    if (kept)
        memcpy(buffer, kept + (address - run->start), size);
    return kept || pread(memory->memory_fd, buffer, size, (off_t)address) == (ssize_t)size ||
           fail(error, ERROR_FAILED, "its memory at 0x%lx cannot be read; it may have been killed",
                address);
}

gboolean memory_keep(struct memory *memory, GError **error)
{
    const struct page_run *runs = (const struct page_run *)memory->runs->data;
    uint64_t total = 0;
    for (size_t i = 0; i < memory->runs->len; i++)
        total += runs[i].end - runs[i].start;
    if (total > MOST_KEPT)
        return fail(error, ERROR_TOO_LARGE, "it has %s that is shared, or that a fork leaves out",
                    unit_format(UNIT_BYTES, (int64_t)total).text);
    for (size_t i = 0; i < memory->runs->len; i++) {
        size_t size = runs[i].end - runs[i].start;
        g_autofree void *bytes = g_malloc(size);
        if (!read_bytes(memory, &runs[i], runs[i].start, bytes, size, error))
            return FALSE;
        g_hash_table_insert(memory->kept, GSIZE_TO_POINTER(runs[i].start), g_steal_pointer(&bytes));
    }
    return TRUE;
}

void memory_read(const struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    memset(buffer, 0, size);
    for (size_t i = page_runs_after(memory->runs, address); i < memory->runs->len; i++) {
        const struct page_run *run = &g_array_index(memory->runs, struct page_run, i);
        uint64_t start = MAX(address, run->start), end = MIN(address + size, run->end);
        if (start >= end)
            break;
        read_bytes(memory, run, start, (char *)buffer + (start - address), end - start, NULL);
    }
}

gboolean memory_visit(const struct memory *memory, memory_visitor *visit, void *context,
                      GError **error)
{
    g_autofree uint64_t *words = g_malloc(BATCH);
    for (size_t i = 0; i < memory->runs->len; i++) {
        const struct page_run *run = &g_array_index(memory->runs, struct page_run, i);
        for (uint64_t at = run->start; at < run->end; at += BATCH) {
            size_t size = MIN(BATCH, run->end - at);
            if (!read_bytes(memory, run, at, words, size, error))
                return FALSE;
            visit(context, at, words, size / sizeof *words);
        }
    }
    return TRUE;
}
