#include "profile/mappings.h"

#include "base/compare.h"
#include "base/error.h"

static void mapping_clear(void *item)
{
    struct mapping *mapping = item;
    g_free(mapping->name);
    g_free(mapping->protection);
}

GArray *mappings_new(void)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    g_array_set_clear_func(mappings, mapping_clear);
    return mappings;
}

static int compare_with_mapping(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct mapping *mapping = item;
    return (address >= mapping->end) - (address < mapping->start);
}

const struct mapping *mappings_find(const GArray *mappings, uint64_t address)
{
    return mappings->len ? bsearch(&address, mappings->data, mappings->len, sizeof(struct mapping),
                                   compare_with_mapping)
                         : NULL;
}

struct column page_runs_pack(const GArray *runs, uint32_t page_size)
{
    struct column_writer writer = {0};
    uint64_t at = 0;
    for (size_t i = 0; i < runs->len; i++) {
        struct page_run run = g_array_index(runs, struct page_run, i);
        column_writer_add(&writer, (int64_t)((run.start - at) / page_size));
        column_writer_add(&writer, (int64_t)((run.end - run.start) / page_size));
        at = run.end;
    }
    return column_writer_finish(&writer);
}

GArray *page_runs_unpack(const struct column *packed, uint32_t page_size, GError **error)
{
    g_autofree int64_t *lengths = column_unpack(packed, error);
    if (!lengths)
        return NULL;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    uint64_t at = 0;
    for (size_t i = 0; i < packed->count; i++) {
        uint64_t start = at, bytes;
        if (__builtin_mul_overflow(lengths[i], page_size, &bytes) ||
            __builtin_add_overflow(at, bytes, &at)) {
            fail(error, ERROR_FAILED, "the resident pages are damaged at run %zu", i / 2 + 1);
            return NULL;
        }
        if (i % 2)
            g_array_append_val(runs, ((struct page_run){start, at}));
    }
    return g_steal_pointer(&runs);
}

void mappings_sort(GArray *mappings)
{
    g_array_sort(mappings, compare_first_words);
}

size_t page_runs_after(const GArray *runs, uint64_t address)
{
    size_t low = 0;
    for (size_t high = runs->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (g_array_index(runs, struct page_run, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void page_runs_sort(GArray *runs)
{
    g_array_sort(runs, compare_first_words);
}

const struct mapping *mappings_carry_flags(const GArray *earlier, struct mapping *mapping)
{
    const struct mapping *before =
        mappings_find(earlier, mapping->start) ?: mappings_find(earlier, mapping->end - 1);
    if (!before || before->inode != mapping->inode)
        return NULL;
    mapping->flags |= before->flags;
    return before;
}

bool mapping_is_shared_memory(const struct mapping *mapping)
{
    static const char *const prefixes[] = {"/dev/zero", "/dev/shm/",    "/SYSV",
                                           "/memfd:",   "[anon_shmem:", "anon_inode:"};
    for (size_t i = 0; mapping->protection[3] == 's' && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(mapping->name, prefixes[i]))
            return true;
    return false;
}
