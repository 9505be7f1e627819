#include "snapshot/reading.h"

#include "base/error.h"
#include "machine/machine.h"
#include "machine/smaps.h"
#include "snapshot/copies.h"

/* smaps walks every page, so the program does not wait for it where maps and a scan will do. */
static GArray *read_mappings_again(int process_fd, const GArray *counted, GError **error)
{
    if (!machine_facts(process_machine(process_fd))->can_scan)
        return smaps_read(process_fd, true, error);
    GArray *mappings = smaps_read(process_fd, false, error);
    for (size_t i = 0; mappings && i < mappings->len; i++) {
        struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        const struct mapping *before = mappings_carry_flags(counted, mapping);
        if (before) {
            mapping->rss = before->rss;
            mapping->swap = before->swap;
        }
    }
    return mappings;
}

static void add_known(GArray *known, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_val(known, ((struct page_run){start, end}));
}

/* A forked child has its parent's blocks, and we know only of regions that are new since. */
static GArray *find_known(const struct heap_tap *tap, const GArray *mappings)
{
    GArray *known = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    uint64_t inherited = tap->summary.inherited_break;
    if (!heap_tap_is_complete(tap))
        return known;
    if (!inherited) {
        add_known(known, 0, UINT64_MAX);
        return known;
    }
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (g_str_equal(mapping->name, "[heap]"))
            add_known(known, MAX(mapping->start, inherited), mapping->end);
    }
    for (size_t i = 0; i < tap->ranges->len; i++) {
        const struct heap_range *range = &g_array_index(tap->ranges, struct heap_range, i);
        if (!range->site)
            add_known(known, range->start, range->end);
    }
    page_runs_sort(known);
    return known;
}

static void keep_block(struct reading *reading, uint64_t start, uint64_t size)
{
    column_writer_add(&reading->starts, (int64_t)(start - reading->last_start));
    column_writer_add(&reading->sizes, (int64_t)size);
    reading->last_start = start;
}

static void visit_blocks(void *context, const struct live_block *blocks, size_t count)
{
    struct reading *reading = context;
    for (size_t place = 0; place < PAGE_PLACES; place++)
        if (reading->pins[place].runs->len)
            pins_add(&reading->pins[place], blocks, count);
    for (size_t i = 0; reading->keep_blocks && i < count; i++) {
        keep_block(reading, blocks[i].start, blocks[i].size);
        column_writer_add(&reading->sites, blocks[i].site);
    }
}

/* The agent holds the heap and reads the pages. What follows here works on its copies. */
static int copy_moment(const struct reading *reading, int process_fd, bool pause, GError **error)
{
    const struct machine *machine = process_machine(process_fd);
    const char *readings[] = {READ_STAT, machine_facts(machine)->can_scan ? READ_MAPS : READ_SMAPS,
                              READ_LITERAL_NAMES, residency_reading(machine), NULL};
    uint64_t resident = 0;
    for (size_t i = 0; i < reading->counted->len; i++)
        resident += (uint64_t)MAX(g_array_index(reading->counted, struct mapping, i).rss, 0);
    int fd = remote_look_take(reading->tap->look, process_fd, pause, resident, readings);
    if (fd < 0)
        fail_errno(error, "cannot copy the heap");
    return fd;
}

gboolean reading_take(struct reading *reading, int process_fd, bool pause, GError **error)
{
    struct heap_tap *tap = reading->tap;
    if (!tap) {
        reading->mappings = g_array_ref(reading->counted);
        if (!residency_read(process_fd, reading->mappings, &reading->residency, error))
            return FALSE;
        reading->copied = copies_find(reading->worker_pages, reading->residency.resident);
        return TRUE;
    }
    const struct machine_facts *facts = machine_facts(process_machine(process_fd));
    PROCESS_FD moment_fd = tap->look ? copy_moment(reading, process_fd, pause, error) : -1;
    if (tap->look && moment_fd < 0)
        return FALSE;
    process_fd = tap->look ? moment_fd : process_fd;
    heap_tap_hold(tap, pause && !tap->look);
    reading->mappings = read_mappings_again(process_fd, reading->counted, error);
    if (!reading->mappings ||
        !residency_read(process_fd, reading->mappings, &reading->residency, error)) {
        heap_tap_abandon(tap);
        return FALSE;
    }
    heap_tap_let_go(tap);

    reading->known = find_known(tap, reading->mappings);
    reading->copied = copies_find(reading->worker_pages, reading->residency.resident);
    const GArray *runs[PAGE_PLACES] = {reading->residency.resident, reading->residency.swapped,
                                       reading->copied};
    for (size_t place = 0; place < PAGE_PLACES; place++)
        reading->pins[place] =
            pins_make(runs[place], reading->known, tap->site_count, facts->page_size);
    reading->consistent = heap_tap_walk(tap, visit_blocks, reading);
    for (size_t place = 0; place < PAGE_PLACES; place++)
        pins_finish(&reading->pins[place]);
    return TRUE;
}

void reading_clear(struct reading *reading)
{
    g_clear_pointer(&reading->counted, g_array_unref);
    g_clear_pointer(&reading->mappings, g_array_unref);
    g_clear_pointer(&reading->copied, g_array_unref);
    residency_clear(&reading->residency);
    for (size_t place = 0; reading->known && place < PAGE_PLACES; place++)
        pins_clear(&reading->pins[place]);
    g_clear_pointer(&reading->known, g_array_unref);
}

struct block_owners {
    struct column_writer nodes, flags;
    int64_t last_node;
};

static void add_owner(struct block_owners *owners, uint32_t node, unsigned flags)
{
    column_writer_add(&owners->nodes, node - owners->last_node);
    column_writer_add(&owners->flags, flags);
    owners->last_node = node;
}

void reading_add_blocks(struct reading *reading, struct recording *recording, uint32_t image,
                        uint32_t snapshot)
{
    const struct heap_tap *tap = reading->tap;
    struct block_owners owners = {0};
    struct column sites = column_writer_finish(&reading->sites);
    OWNED(column_reader) reader = column_reader_new(&sites);
    for (size_t left = sites.count; left;) {
        int64_t batch[COLUMN_BATCH];
        size_t count = MIN(left, COLUMN_BATCH);
        column_reader_read(reader, batch, count, NULL);
        for (size_t i = 0; i < count; i++)
            add_owner(&owners, tap->site_nodes[batch[i]], BLOCK_MALLOC);
        left -= count;
    }
    column_clear(&sites);

    for (size_t i = 0; i < tap->ranges->len; i++) {
        const struct heap_range *range = &g_array_index(tap->ranges, struct heap_range, i);
        const struct mapping *mapping = mappings_find(reading->mappings, range->start);
        if (!range->site)
            continue;
        keep_block(reading, range->start, range->end - range->start);
        bool has_file = mapping && mapping->inode && !g_str_equal(mapping->name, "/dev/zero");
        add_owner(&owners, tap->site_nodes[range->site], BLOCK_MMAP | (has_file ? BLOCK_FILE : 0));
    }
    recording_add_block_table(recording, (struct block_table){
                                             .image = image,
                                             .snapshot = snapshot,
                                             .tree = tap->tree,
                                             .starts = column_writer_finish(&reading->starts),
                                             .nodes = column_writer_finish(&owners.nodes),
                                             .sizes = column_writer_finish(&reading->sizes),
                                             .flags = column_writer_finish(&owners.flags),
                                         });
}
