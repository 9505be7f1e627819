#include "pages/frame_counts.h"

#include <unistd.h>

#include "base/parallel.h"
#include "machine/process.h"
#include "machine/remote/link.h"
#include "machine/smaps.h"
#include "probe/page_frames.h"
#include "symbols/ranges.h"

#define GROUPS_A_TASK 4096
#define FRAMES_A_READ 1024
#define MOST_ATTEMPTS 3

struct counting {
    struct frame_table *table;
    struct ranges order; /* of the groups in RAM, by frame */
};

static struct frame_group *group_at(const struct counting *counting, size_t position)
{
    return &g_array_index(counting->table->groups, struct frame_group,
                          counting->order.list[position].item);
}

/* Groups that touch take one system call between them. Returns the position after those from `at`.
 */
static size_t join_groups(const struct counting *counting, size_t at, size_t limit)
{
    const struct range *order = counting->order.list;
    size_t end = at + 1;
    while (end < limit && order[end].start == order[end - 1].end &&
           order[end].end - order[at].start <= FRAMES_A_READ)
        end++;
    return end;
}

static void read_task(void *context, size_t task)
{
    const struct counting *counting = context;
    const struct range *order = counting->order.list;
    size_t limit = MIN((task + 1) * GROUPS_A_TASK, counting->order.count);
    uint64_t counts[FRAMES_A_READ];
    for (size_t at = task * GROUPS_A_TASK; at < limit;) {
        uint64_t first = order[at].start;
        size_t end = join_groups(counting, at, limit);
        page_frames_read_counts(first, order[end - 1].end - first, counts);
        for (; at < end; at++)
            for (size_t i = 0; i < FRAME_GROUP_SIZE; i++)
                group_at(counting, at)->uses[i].mappers =
                    (uint32_t)counts[order[at].start - first + i];
    }
}

static void read_remote(const struct counting *counting, struct link *link)
{
    const struct range *order = counting->order.list;
    size_t count = counting->order.count;
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (size_t at = 0, end; at < count; at = end) {
        end = join_groups(counting, at, count);
        body_add_number(body, order[at].start - (at ? order[at - 1].end : 0));
        body_add_number(body, order[end - 1].end - order[at].start);
    }
    g_autofree uint32_t *counts =
        link_ask_numbers(link, AGENT_COUNT_MAPPERS, body, count * FRAME_GROUP_SIZE);
    for (size_t i = 0; counts && i < count * FRAME_GROUP_SIZE; i++)
        group_at(counting, i / FRAME_GROUP_SIZE)->uses[i % FRAME_GROUP_SIZE].mappers = counts[i];
}

static void read_counts(struct counting *counting, struct machine *machine)
{
    if (machine_link(machine))
        read_remote(counting, machine_link(machine));
    else
        parallel_for((counting->order.count + GROUPS_A_TASK - 1) / GROUPS_A_TASK, read_task,
                     counting);
}

static GArray *own_shared_mappings(int own_fd)
{
    GArray *mappings = smaps_read(own_fd, false, NULL) ?: mappings_new();
    for (guint i = mappings->len; i-- > 0;) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (!mapping->inode && !g_str_equal(mapping->name, "[vdso]"))
            g_array_remove_index(mappings, i);
    }
    return mappings;
}

static GArray *read_own_pages(int own_fd, const GArray *mappings)
{
    struct extents extents;
    return extents_read(own_fd, mappings, EXTENTS_FRAMES, &extents, NULL)
               ? extents.list
               : g_array_new(FALSE, FALSE, sizeof(struct extent));
}

static void subtract(struct frame_table *table, const GArray *extents)
{
    for (size_t i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
        uint64_t first = frame_key(extent);
        for (uint64_t key = first; first && key < first + extent->count; key++) {
            struct frame_use *use = frame_table_find(table, key);
            if (use && use->mappers > use->chosen)
                use->mappers--;
        }
    }
}

static uint64_t count_pages(const GArray *extents)
{
    uint64_t count = 0;
    for (size_t i = 0; i < extents->len; i++)
        count += g_array_index(extents, struct extent, i).count;
    return count;
}

static void read_counts_but_ours(struct counting *counting, struct machine *machine)
{
    PROCESS_FD own_fd = process_open(getpid());
    g_autoptr(GArray) mappings = own_shared_mappings(own_fd);
    g_autoptr(GArray) own = read_own_pages(own_fd, mappings);
    /* Running code for the first time maps more of it, and then the counts are out of step. */
    for (int attempt = 0, stable = false; !stable && attempt < MOST_ATTEMPTS; attempt++) {
        read_counts(counting, machine);
        g_autoptr(GArray) before = own;
        own = read_own_pages(own_fd, mappings);
        stable = count_pages(before) == count_pages(own);
    }
    subtract(counting->table, own);
}

void frame_counts_read(struct frame_table *table, struct machine *machine)
{
    struct counting counting = {.table = table};
    for (uint32_t i = 0; i < table->groups->len; i++) {
        uint64_t first = g_array_index(table->groups, struct frame_group, i).first;
        if (!(first & PAGEMAP_SWAPPED))
            ranges_add(&counting.order, first, first + FRAME_GROUP_SIZE, i);
    }
    ranges_sort(&counting.order);
    if (machine_shares_kernel(machine) && page_frames_visible())
        read_counts_but_ours(&counting, machine);
    else
        read_counts(&counting, machine);
    ranges_clear(&counting.order);
}
