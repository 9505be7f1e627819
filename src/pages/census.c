#include "pages/census.h"

#include <errno.h>

#include "base/parallel.h"
#include "machine/address_space.h"
#include "machine/maps_query.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "machine/residency.h"
#include "machine/smaps.h"
#include "machine/status.h"
#include "machine/users.h"
#include "pages/frame_counts.h"

/* A process that calls exec while it is read is read again. */
#define MOST_ATTEMPTS 3

#define PRESENCE_AMOUNTS                                                                           \
    (AMOUNT_BIT(AMOUNT_VM) | AMOUNT_BIT(AMOUNT_RSS) | AMOUNT_BIT(AMOUNT_SWAP) |                    \
     AMOUNT_BIT(AMOUNT_MAPPED) | AMOUNT_BIT(AMOUNT_HUGETLB))

static void clear_process(void *item)
{
    struct process_pages *process = item;
    g_clear_error(&process->error);
    image_clear(&process->image);
    g_free(process->user);
    g_free(process->cgroup);
    g_free(process->placements);
    g_clear_pointer(&process->mappings, g_array_unref);
    g_clear_pointer(&process->extents.list, g_array_unref);
    *process = (struct process_pages){.image.pid = process->image.pid};
}

struct census *census_new(const struct pages_request *request, uint32_t page_size,
                          enum extent_detail detail)
{
    struct census *census = g_new(struct census, 1);
    *census = (struct census){
        .request = request,
        .page_size = page_size,
        .detail = detail,
        .layouts = file_layouts_new_to_depth(grouping_depth(&request->grouping), page_size),
        .frames = frame_table_new(),
        .processes = g_array_new(FALSE, TRUE, sizeof(struct process_pages)),
    };
    g_array_set_clear_func(census->processes, clear_process);
    return census;
}

void census_free(struct census *census)
{
    g_array_unref(census->processes);
    frame_table_free(census->frames);
    file_layouts_free(census->layouts);
    g_free(census);
}

bool census_needs_pages(const struct census *census, const struct process_pages *process,
                        size_t index)
{
    const struct mapping *mapping = &g_array_index(process->mappings, struct mapping, index);
    const struct placement *placement = &process->placements[index];
    if (mapping->flags & MAPPING_HUGETLB || census->request->amounts == AMOUNT_BIT(AMOUNT_VM))
        return false;
    if (mapping->rss == METRIC_UNKNOWN)
        return true;
    if (mapping->rss == 0 && mapping->swap == 0)
        return false;
    return census->detail == EXTENTS_FRAMES ||
           grouping_has(&census->request->grouping, BY_SHARERS) ||
           !placement_is_one_piece(placement, mapping, mapping->start, mapping->end);
}

/* 0::/user.slice, which comes last. With version 1 alone, 7:memory:/user.slice matters most. */
static char *read_cgroup(int process_fd)
{
    g_autofree char *text = process_read(process_fd, "cgroup", NULL);
    g_autofree char *lines = g_strconcat("\n", text, NULL);
    const char *line = strstr(lines, ":memory:") ?: strstr(lines, "\n0::");
    const char *path = line ? strchr(line, '/') : NULL;
    return path ? g_strndup(path, strcspn(path, "\n")) : g_strdup("[no cgroup]");
}

static bool needs_placements(const struct grouping *grouping)
{
    return grouping_has(grouping, BY_FILE) || grouping_depth(grouping) > LAYOUT_FILES;
}

static bool read_pages(struct census *census, struct process_pages *process, int fd, bool chosen)
{
    const struct grouping *grouping = &census->request->grouping;
    struct process_status status = {0};
    process_read_status(fd, &status);
    process->mappings = census->with_counters || status.hugetlb > 0
                            ? smaps_read(fd, true, &process->error)
                            : maps_query(fd, &process->error);
    if (!process->mappings)
        return false;
    bool placed = chosen && needs_placements(grouping);
    if (placed)
        file_layouts_prepare(census->layouts, fd, process->mappings);
    process->placements = g_new0(struct placement, process->mappings->len);
    g_autoptr(GArray) needed =
        g_array_sized_new(FALSE, FALSE, sizeof(struct mapping), process->mappings->len);
    for (size_t i = 0; i < process->mappings->len; i++) {
        if (placed)
            process->placements[i] = file_layouts_place(census->layouts, fd, process->mappings, i,
                                                        i ? &process->placements[i - 1] : NULL);
        if (census_needs_pages(census, process, i))
            g_array_append_val(needed, g_array_index(process->mappings, struct mapping, i));
    }
    process->image = process_describe(process->image.pid, fd);
    process->user =
        grouping_has(grouping, BY_USER) ? user_name(census->request->machine, status.user) : NULL;
    process->cgroup = grouping_has(grouping, BY_CGROUP) ? read_cgroup(fd) : NULL;
    return extents_read(fd, needed, census->detail, &process->extents, &process->error);
}

struct reading {
    struct census *census;
    struct machine *machine; /* with what was read ahead */
    GThread *reporter;
    GMutex frames_lock;
};

static void read_process(void *context, size_t index)
{
    struct reading *reading = context;
    struct census *census = reading->census;
    struct process_pages *process = census_process(census, index);
    bool chosen = index < census->chosen_count, done = process->outcome == PROCESS_TWIN;
    if (g_thread_self() == reading->reporter)
        progress_report(census->request->progress, "reading page tables", index,
                        census->processes->len);
    for (int attempt = 0; !done && attempt < MOST_ATTEMPTS; attempt++) {
        clear_process(process);
        PROCESS_FD fd = process_open_memory(attempt ? census->request->machine : reading->machine,
                                            process->image.pid, &process->error);
        if (fd < 0) {
            process->outcome = errno == EACCES ? PROCESS_REFUSED : PROCESS_GONE;
            return;
        }
        done = read_pages(census, process, fd, chosen);
        if (done && attempt + 1 < MOST_ATTEMPTS && process_may_be_in_exec(fd, process->mappings)) {
            done = false;
            g_usleep(EXEC_MICROSECONDS);
        }
        process->outcome = done ? PROCESS_READ : PROCESS_GONE;
    }
    if (process->outcome == PROCESS_READ && chosen && census->detail == EXTENTS_FRAMES) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->frames_lock);
        frame_table_add(census->frames, process->extents.list);
    }
}

static enum extent_detail choose_detail(const struct pages_request *request)
{
    if (!(request->amounts & ~PRESENCE_AMOUNTS) && !grouping_has(&request->grouping, BY_SHARERS))
        return EXTENTS_PRESENCE;
    return machine_facts(request->machine)->frames_visible ? EXTENTS_FRAMES : EXTENTS_FLAGS;
}

/* Page tables do not show shared memory that is in swap, nor how many share a slot there. */
static bool needs_counters(const struct machine *machine, enum extent_detail detail)
{
    return detail == EXTENTS_FLAGS || !machine_facts(machine)->can_scan ||
           machine_uses_swap(machine);
}

static void add_other_processes(struct machine *machine, GArray *pids)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < pids->len; i++)
        g_hash_table_add(chosen, GINT_TO_POINTER(g_array_index(pids, int, i)));
    g_autoptr(GArray) all = machine_list_processes(machine);
    for (size_t i = 0; i < all->len; i++) {
        int pid = g_array_index(all, int, i);
        if (!machine_is_own_process(machine, pid) &&
            !g_hash_table_contains(chosen, GINT_TO_POINTER(pid)))
            g_array_append_val(pids, pid);
    }
}

/* Returns their pids. */
static GArray *list_processes(struct census *census)
{
    GArray *pids = g_array_copy((GArray *)census->request->pids);
    census->chosen_count = pids->len;
    if (census->detail == EXTENTS_FRAMES && grouping_has(&census->request->grouping, BY_SHARERS))
        add_other_processes(census->request->machine, pids);
    g_autofree size_t *first = address_spaces_match(census->request->machine, pids);
    g_array_set_size(census->processes, pids->len);
    for (size_t i = 0; i < pids->len; i++)
        *census_process(census, i) = (struct process_pages){
            .outcome = first[i] == i ? PROCESS_GONE : PROCESS_TWIN,
            .twin_pid = g_array_index(pids, int, first[i]),
            .image.pid = g_array_index(pids, int, i),
        };
    return pids;
}

static bool any_has_hugetlb(struct machine *machine, const GArray *pids)
{
    for (size_t i = 0; i < pids->len; i++) {
        PROCESS_FD fd = machine_open_process(machine, g_array_index(pids, int, i));
        struct process_status status;
        if (process_read_status(fd, &status) && status.hugetlb > 0)
            return true;
    }
    return false;
}

/* All that read_pages asks of another machine. */
static struct machine *read_ahead(const struct census *census, const GArray *pids)
{
    const struct pages_request *request = census->request;
    const char *readings[] = {
        READ_TO_OPEN_MEMORY,
        READ_TO_DESCRIBE,
        grouping_has(&request->grouping, BY_CGROUP) ? READ_FILE("cgroup") : "",
        census->with_counters ? READ_SMAPS : READ_MAPS,
        READ_LITERAL_NAMES,
        needs_placements(&request->grouping) ? READ_FILE_HEADS : "",
        census->detail != EXTENTS_PRESENCE ? READ_WORDS : "",
        census->detail != EXTENTS_FRAMES ? residency_reading(request->machine) : "",
        NULL,
    };
    return machine_read_ahead(request->machine, pids, readings);
}

struct census *census_take(const struct pages_request *request)
{
    struct machine *machine = request->machine;
    struct census *census =
        census_new(request, machine_facts(machine)->page_size, choose_detail(request));
    census->with_counters = needs_counters(machine, census->detail);
    g_autoptr(GArray) pids = list_processes(census);
    struct reading reading = {census, read_ahead(census, pids), .reporter = g_thread_self()};
    /* Each of those would take a round trip for its counters. */
    if (machine_host(machine) && !census->with_counters && any_has_hugetlb(reading.machine, pids)) {
        census->with_counters = true;
        machine_free(reading.machine);
        reading.machine = read_ahead(census, pids);
    }
    parallel_for(census->processes->len, read_process, &reading);
    g_mutex_clear(&reading.frames_lock);
    machine_free(reading.machine);
    if (census->detail == EXTENTS_FRAMES)
        frame_counts_read(census->frames, machine);
    return census;
}
