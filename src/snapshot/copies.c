#include "snapshot/copies.h"

#include "machine/pagemap_extents.h"
#include "machine/process_choice.h"
#include "machine/residency.h"
#include "machine/smaps.h"

GArray *copies_read_own_pages(struct machine *machine, int pid)
{
    const char *readings[] = {READ_TO_OPEN_MEMORY,        READ_SMAPS,
                              READ_LITERAL_NAMES,         READ_WORDS,
                              residency_reading(machine), NULL};
    OWNED(machine) read = machine_read_one_ahead(machine, pid, readings);
    PROCESS_FD fd = process_open_memory(read, pid, NULL);
    g_autoptr(GArray) mappings = fd < 0 ? NULL : smaps_read(fd, true, NULL);
    for (guint i = mappings ? mappings->len : 0; i-- > 0;)
        if (!g_array_index(mappings, struct mapping, i).anonymous)
            g_array_remove_index(mappings, i);
    struct extents extents = {0};
    bool is_read = mappings && extents_read(fd, mappings, EXTENTS_FLAGS, &extents, NULL);
    g_autoptr(GArray) list = extents.list;
    if (!is_read)
        return NULL;
    const uint64_t own = PAGEMAP_PRESENT | PAGEMAP_SOLE;
    uint64_t page_size = machine_facts(machine)->page_size;
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    for (size_t i = 0; i < list->len; i++) {
        const struct extent *extent = &g_array_index(list, struct extent, i);
        uint64_t page = extent->page;
        if ((extent->word & (own | PAGEMAP_FILE)) == own)
            page_runs_append(
                runs, (struct page_run){page * page_size, (page + extent->count) * page_size}, 0);
    }
    return runs;
}

GArray *copies_find(const GArray *own_pages, const GArray *resident_in_parent)
{
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    for (size_t i = 0, j = 0; own_pages && i < own_pages->len && j < resident_in_parent->len;) {
        struct page_run own = g_array_index(own_pages, struct page_run, i);
        struct page_run resident = g_array_index(resident_in_parent, struct page_run, j);
        struct page_run both = {MAX(own.start, resident.start), MIN(own.end, resident.end)};
        if (both.start < both.end)
            g_array_append_val(copies, both);
        if (own.end < resident.end)
            i++;
        else
            j++;
    }
    return copies;
}

int64_t copies_size(const GArray *copies)
{
    uint64_t size = 0;
    for (size_t i = 0; i < copies->len; i++)
        size += g_array_index(copies, struct page_run, i).end -
                g_array_index(copies, struct page_run, i).start;
    return (int64_t)size;
}
