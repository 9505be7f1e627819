#include "machine/residency.h"

#include "machine/pagemap.h"
#include "machine/process_choice.h"
#include "machine/smaps.h"

static GArray *runs_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct page_run));
}

static bool counts_in_rss(const struct mapping *mapping)
{
    return !(mapping->flags & MAPPING_HUGETLB) &&
           (!(mapping->flags & MAPPING_DEVICE) || mapping->rss > 0);
}

/* Cuts runs at the ends of mappings, and drops what is in none that counts. */
static void clip(const GArray *runs, const GArray *mappings, GArray *clipped)
{
    size_t first = 0;
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        while (first < runs->len &&
               g_array_index(runs, struct page_run, first).end <= mapping->start)
            first++;
        for (size_t at = first; counts_in_rss(mapping) && at < runs->len; at++) {
            struct page_run run = g_array_index(runs, struct page_run, at);
            if (run.start >= mapping->end)
                break;
            run = (struct page_run){MAX(run.start, mapping->start), MIN(run.end, mapping->end)};
            g_array_append_val(clipped, run);
        }
    }
}

static gboolean read_by_scan(const struct pagemap *pagemap, const GArray *mappings,
                             struct residency *residency, GError **error)
{
    g_autoptr(GArray) resident = runs_new();
    g_autoptr(GArray) swapped = runs_new();
    const struct mapping *all = (const struct mapping *)mappings->data;
    for (size_t i = 0; i < mappings->len;) {
        struct page_run range = {all[i].start, all[i].end};
        for (i++; i < mappings->len && all[i].start == range.end; i++)
            range.end = all[i].end;
        if (!pagemap_scan(pagemap, range, resident, swapped, error))
            return FALSE;
    }
    clip(resident, mappings, residency->resident);
    clip(swapped, mappings, residency->swapped);
    return TRUE;
}

/* One mapping, read a word at a time. */
struct walk {
    const struct mapping *mapping;
    struct residency *residency;
    const struct pagemap *pagemap;
    uint64_t page_size;
    bool keep_doubtful;
    int64_t certain, doubtful, swapped; /* bytes */
};

static bool visit_words(void *context, uint64_t address, const uint64_t *words, size_t count)
{
    struct walk *walk = context;
    const struct mapping *mapping = walk->mapping;
    for (size_t i = 0; i < count; i++, address += walk->page_size) {
        struct page_run page = {address, address + walk->page_size};
        if (pagemap_is_swapped(words[i]) && mapping->swap != 0) {
            page_runs_append(walk->residency->swapped, page, mapping->start);
            walk->swapped += (int64_t)walk->page_size;
        }
        if (!(words[i] & PAGEMAP_PRESENT))
            continue;
        bool doubtful = pagemap_may_be_zero(words[i], mapping->inode);
        if (doubtful && walk->pagemap->frames_visible) {
            if (pagemap_is_zero(walk->pagemap, words[i]))
                continue;
            doubtful = false;
        }
        *(doubtful ? &walk->doubtful : &walk->certain) += (int64_t)walk->page_size;
        if (!doubtful || walk->keep_doubtful)
            page_runs_append(walk->residency->resident, page, mapping->start);
    }
    return !pagemap_found_all(mapping, walk->certain + walk->swapped);
}

/* Pages that may be the zero page are real ones, unless the kernel's count is met without them. */
static gboolean walk_mapping(const struct pagemap *pagemap, struct walk start, GError **error)
{
    const struct mapping *mapping = start.mapping;
    struct residency *residency = start.residency;
    struct page_run range = {mapping->start, mapping->end};
    guint resident_before = residency->resident->len, swapped_before = residency->swapped->len;
    struct walk walk = start;
    if (!pagemap_walk(pagemap, range, visit_words, &walk, error))
        return FALSE;
    if (!walk.doubtful || walk.certain == mapping->rss)
        return TRUE;
    residency->exact &= walk.certain + walk.doubtful == mapping->rss;
    g_array_set_size(residency->resident, resident_before);
    g_array_set_size(residency->swapped, swapped_before);
    start.keep_doubtful = true;
    return pagemap_walk(pagemap, range, visit_words, &start, error);
}

static gboolean read_by_words(const struct pagemap *pagemap, const GArray *mappings,
                              struct residency *residency, GError **error)
{
    struct walk walk = {
        .residency = residency, .pagemap = pagemap, .page_size = pagemap->page_size};
    for (size_t i = 0; i < mappings->len; i++) {
        walk.mapping = &g_array_index(mappings, struct mapping, i);
        if (counts_in_rss(walk.mapping) && !pagemap_found_all(walk.mapping, 0) &&
            !walk_mapping(pagemap, walk, error))
            return FALSE;
    }
    return TRUE;
}

gboolean residency_read(int process_fd, const GArray *mappings, struct residency *residency,
                        GError **error)
{
    *residency = (struct residency){0};
    CLEARED(pagemap) pagemap;
    bool can_scan = machine_facts(process_machine(process_fd))->can_scan;
    if (!pagemap_open(&pagemap, process_fd, can_scan ? PAGEMAP_TO_SCAN : PAGEMAP_TO_WALK, error))
        return FALSE;
    *residency = (struct residency){runs_new(), runs_new(), true};
    bool done = (can_scan ? read_by_scan(&pagemap, mappings, residency, error)
                          : read_by_words(&pagemap, mappings, residency, error)) &&
                pagemap_check_alive(&pagemap, error);
    if (!done)
        residency_clear(residency);
    return done;
}

const char *residency_reading(const struct machine *machine)
{
    return machine_facts(machine)->can_scan ? READ_RUNS : READ_WORDS;
}

static gboolean read_maps_once(struct machine *machine, int pid, GArray **mappings,
                               struct residency *residency, bool *is_torn, GError **error)
{
    const char *readings[] = {READ_TO_OPEN_MEMORY, READ_SMAPS, READ_LITERAL_NAMES,
                              residency_reading(machine), NULL};
    OWNED(machine) read = machine_read_one_ahead(machine, pid, readings);
    PROCESS_FD fd = process_open_memory(read, pid, error);
    *mappings = fd < 0 ? NULL : smaps_read(fd, true, error);
    if (*mappings && residency_read(fd, *mappings, residency, error)) {
        *is_torn = process_may_be_in_exec(fd, *mappings);
        return TRUE;
    }
    if (fd >= 0)
        g_prefix_error(error, "process %d: ", pid);
    machine_check(machine, error);
    return FALSE;
}

gboolean process_read_maps(struct machine *machine, int pid, GArray **mappings,
                           struct residency *residency, GError **error)
{
    bool is_torn;
    if (!read_maps_once(machine, pid, mappings, residency, &is_torn, error))
        return FALSE;
    if (!is_torn)
        return TRUE;
    g_array_unref(*mappings);
    residency_clear(residency);
    g_usleep(EXEC_MICROSECONDS);
    return read_maps_once(machine, pid, mappings, residency, &is_torn, error);
}

void residency_clear(struct residency *residency)
{
    g_clear_pointer(&residency->resident, g_array_unref);
    g_clear_pointer(&residency->swapped, g_array_unref);
}
