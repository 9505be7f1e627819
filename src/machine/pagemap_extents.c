#include "machine/pagemap_extents.h"

#include "base/parallel.h"
#include "machine/residency.h"

#define LONGEST_EXTENT ((1 << 19) - 1)
#define SMALLEST_SLICE ((uint64_t)256 << 20)
#define MOST_SLICES 16

struct reader {
    const struct pagemap *pagemap;
    unsigned page_shift;
    const struct mapping *mapping; /* the one that the walk has reached; others may follow it */
    struct page_run range;
    GArray *list;
    int64_t found; /* bytes that smaps counts for sure */
    bool has_doubtful;
    uint64_t zero_word;
    GError *error;
};

static GArray *list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct extent));
}

void extents_append(GArray *list, uint64_t word, uint64_t page, uint64_t count)
{
    for (uint64_t part; count; page += part, count -= part) {
        part = MIN(count, LONGEST_EXTENT);
        g_array_append_val(list, ((struct extent){word, page, part}));
    }
}

/* The zero page would take an extent a page. */
static bool is_repeated_zero(struct reader *reader, const uint64_t *words, size_t count)
{
    uint64_t word = pagemap_essence(*words);
    if (word != reader->zero_word && pagemap_repeats_frame(words, count) &&
        pagemap_is_zero(reader->pagemap, word))
        reader->zero_word = word;
    return word == reader->zero_word;
}

static void add_words(struct reader *reader, uint64_t address, const uint64_t *words, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t word = pagemap_essence(words[first]);
        end = first + pagemap_count_alike(words + first, count - first);
        bool present = word & PAGEMAP_PRESENT;
        if ((!present && !pagemap_is_swapped(word)) ||
            (end == first + 1 && is_repeated_zero(reader, words + first, count - first)))
            continue;
        extents_append(reader->list, word, (address >> reader->page_shift) + first, end - first);
        if (present && pagemap_may_be_zero(word, reader->mapping->inode))
            reader->has_doubtful = true;
        else
            reader->found += (int64_t)(end - first) << reader->page_shift;
    }
}

static bool visit_words(void *context, uint64_t address, const uint64_t *words, size_t count)
{
    struct reader *reader = context;
    for (size_t part; count; count -= part, words += part, address += part << reader->page_shift) {
        while (reader->mapping->end <= address)
            reader->mapping++;
        part = MIN(count, (reader->mapping->end - address) >> reader->page_shift);
        add_words(reader, address, words, part);
    }
    return reader->pagemap->can_scan || !pagemap_found_all(reader->mapping, reader->found);
}

static void read_slice(void *context, size_t index)
{
    struct reader *reader = (struct reader *)context + index;
    if (reader->pagemap->can_scan || !pagemap_found_all(reader->mapping, 0))
        pagemap_walk(reader->pagemap, reader->range, visit_words, reader, &reader->error);
}

/* A large range is read in slices, by several threads. */
static void read_range(struct reader *reader, struct page_run whole)
{
    size_t count = reader->pagemap->can_scan ? (whole.end - whole.start) / SMALLEST_SLICE : 1;
    count = CLAMP(count, 1, MOST_SLICES);
    uint64_t size = (whole.end - whole.start) / count >> reader->page_shift << reader->page_shift;
    struct reader slices[MOST_SLICES];
    for (size_t i = 0; i < count; i++) {
        slices[i] = *reader;
        slices[i].list = i ? list_new() : reader->list;
        slices[i].range.start = whole.start + i * size;
        slices[i].range.end = i + 1 < count ? slices[i].range.start + size : whole.end;
    }
    parallel_for(count, read_slice, slices);
    for (size_t i = 0; i < count; i++) {
        reader->has_doubtful |= slices[i].has_doubtful;
        if (!reader->error)
            reader->error = g_steal_pointer(&slices[i].error);
        g_clear_error(&slices[i].error);
        if (i) {
            g_array_append_vals(reader->list, slices[i].list->data, slices[i].list->len);
            g_array_unref(slices[i].list);
        }
    }
}

static gboolean read_words(int process_fd, const GArray *mappings, GArray *list, bool *has_doubtful,
                           GError **error)
{
    CLEARED(pagemap) pagemap;
    if (!pagemap_open(&pagemap, process_fd, PAGEMAP_TO_WALK, error))
        return FALSE;
    struct reader reader = {.pagemap = &pagemap,
                            .page_shift = (unsigned)__builtin_ctz(pagemap.page_size),
                            .list = list};
    const struct mapping *all = (const struct mapping *)mappings->data;
    for (size_t i = 0; !reader.error && i < mappings->len;) {
        reader.mapping = &all[i];
        struct page_run range = {all[i].start, all[i].end};
        /* A system call costs as much as a small mapping's pages, so neighbours share one. */
        for (i++; i < mappings->len && all[i].start == range.end && pagemap.can_scan; i++)
            range.end = all[i].end;
        read_range(&reader, range);
    }
    bool done = !reader.error && pagemap_check_alive(&pagemap, &reader.error);
    *has_doubtful = reader.has_doubtful;
    if (!done)
        g_propagate_error(error, reader.error);
    return done;
}

/* Adds the parts of `extent` that are in `runs`. `*next` is where to look from; it only rises. */
static void add_overlap(GArray *list, struct extent extent, const GArray *runs, size_t *next,
                        uint64_t page_size)
{
    uint64_t start = (uint64_t)extent.page * page_size;
    uint64_t end = start + (uint64_t)extent.count * page_size;
    for (; *next < runs->len; ++*next) {
        struct page_run run = g_array_index(runs, struct page_run, *next);
        uint64_t from = MAX(start, run.start), to = MIN(end, run.end);
        if (from < to)
            extents_append(list, extent.word, from / page_size, (to - from) / page_size);
        if (run.end > end)
            return;
    }
}

static GArray *keep_counted(const GArray *list, const struct residency *residency,
                            uint64_t page_size)
{
    GArray *kept = list_new();
    size_t next = 0;
    for (size_t i = 0; i < list->len; i++) {
        struct extent extent = g_array_index(list, struct extent, i);
        if (extent.word & PAGEMAP_PRESENT)
            add_overlap(kept, extent, residency->resident, &next, page_size);
        else
            g_array_append_val(kept, extent);
    }
    return kept;
}

static GArray *list_from_runs(const struct residency *residency, uint64_t page_size)
{
    GArray *list = list_new();
    const struct page_run *resident = (const struct page_run *)residency->resident->data;
    const struct page_run *swapped = (const struct page_run *)residency->swapped->data;
    for (size_t i = 0, j = 0; i < residency->resident->len || j < residency->swapped->len;) {
        bool present = j == residency->swapped->len ||
                       (i < residency->resident->len && resident[i].start < swapped[j].start);
        struct page_run run = present ? resident[i++] : swapped[j++];
        extents_append(list, present ? PAGEMAP_PRESENT : PAGEMAP_SWAPPED, run.start / page_size,
                       (run.end - run.start) / page_size);
    }
    return list;
}

gboolean extents_read(int process_fd, const GArray *mappings, enum extent_detail detail,
                      struct extents *extents, GError **error)
{
    g_autoptr(GArray) list = list_new();
    bool has_doubtful = false;
    if (detail != EXTENTS_PRESENCE && !read_words(process_fd, mappings, list, &has_doubtful, error))
        return FALSE;
    if (detail == EXTENTS_FRAMES || (detail == EXTENTS_FLAGS && !has_doubtful)) {
        *extents = (struct extents){g_steal_pointer(&list), true};
        return TRUE;
    }
    struct residency residency;
    if (!residency_read(process_fd, mappings, &residency, error))
        return FALSE;
    uint64_t page_size = machine_facts(process_machine(process_fd))->page_size;
    extents->list = detail == EXTENTS_PRESENCE ? list_from_runs(&residency, page_size)
                                               : keep_counted(list, &residency, page_size);
    extents->exact = residency.exact;
    residency_clear(&residency);
    return TRUE;
}
