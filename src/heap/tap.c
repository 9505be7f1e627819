#include "heap/tap.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/text.h"
#include "heap/harvest.h"
#include "heap/stacks.h"
#include "machine/process_choice.h"
#include "machine/remote/process.h"
#include "probe/state_search.h"

/* With more bytes of changes than this ahead of the walk, the program waits for it. */
#define ROOM_FOR_CHANGES (16 << 20)

bool heap_owns_mapping(const struct mapping *mapping)
{
    return g_str_equal(mapping->name, "/memfd:" HEAP_STATE_NAME) ||
           g_str_equal(mapping->name, "/memfd:" HEAP_SESSION_NAME) ||
           g_str_has_prefix(mapping->name, "/memfd:" HEAP_LIBRARY_PREFIX) ||
           g_str_has_prefix(text_base_name(mapping->name), HEAP_LIBRARY_PREFIX);
}

const struct mapping *heap_tap_find(const GArray *mappings)
{
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        /* A recorder has the heads of its images' states mapped too, which are shorter. */
        if (mapping->offset == 0 && g_str_equal(mapping->name, "/memfd:" HEAP_STATE_NAME) &&
            mapping->end - mapping->start > sizeof(struct heap_state))
            return mapping;
    }
    return NULL;
}

struct heap_tap *heap_tap_new(struct heap_image *image, struct namer *namer)
{
    struct heap_tap *tap = g_new(struct heap_tap, 1);
    *tap = (struct heap_tap){
        .image = image,
        .namer = namer,
        .ranges = g_array_new(FALSE, FALSE, sizeof(struct heap_range)),
        .samples = g_array_new(FALSE, FALSE, sizeof(struct heap_sample)),
        .own_ranges = g_array_new(FALSE, FALSE, sizeof(struct page_run)),
    };
    return tap;
}

static struct heap_tap *open_here(int pid, int process_fd, const struct mapping *state,
                                  struct namer *namer)
{
    int fd =
        state_search(process_fd, &(struct mapped_place){state->start, state->end, state->device,
                                                        state->inode, state->name});
    struct heap_image *image = fd < 0 ? NULL : heap_image_of(pid, fd);
    if (!image)
        return NULL;
    close(image->process_fd);
    image->process_fd = fcntl(process_fd, F_DUPFD_CLOEXEC, 0);
    return heap_tap_new(image, namer);
}

static struct heap_tap *open_remote(int pid, int process_fd, const struct mapping *state,
                                    struct namer *namer)
{
    struct remote_look *look = remote_look_new(process_fd, state);
    if (!look)
        return NULL;
    int own_fd = remote_process_with(process_fd, (const char *[]){NULL});
    struct heap_image *image = own_fd < 0 ? NULL
                                          : heap_image_of_copy(process_describe(pid, process_fd),
                                                               state_copy_open(look->copy));
    if (!image) {
        process_close(own_fd);
        remote_look_free(look);
        return NULL;
    }
    image->process_fd = own_fd;
    struct heap_tap *tap = heap_tap_new(image, namer);
    tap->look = look;
    return tap;
}

struct heap_tap *heap_tap_open(int pid, int process_fd, const struct mapping *state,
                               struct namer *namer, const char **why)
{
    struct heap_tap *tap =
        (process_is_remote(process_fd) ? open_remote : open_here)(pid, process_fd, state, namer);
    if (tap)
        tap->inode = state->inode;
    else if (errno == EPROTO)
        *why = "another version of proclens tracks it; take the snapshot with that one";
    else
        *why = "the proclens that tracked it has ended or is another user's, and only root can "
               "read its tables now";
    return tap;
}

void heap_tap_free(struct heap_tap *tap)
{
    heap_tap_abandon(tap);
    if (tap->inode)
        heap_image_free(tap->image);
    g_clear_pointer(&tap->look, remote_look_free);
    g_array_unref(tap->ranges);
    g_array_unref(tap->samples);
    g_array_unref(tap->own_ranges);
    g_free(tap->site_nodes);
    g_free(tap);
}

static void copy_ranges(struct heap_tap *tap)
{
    int fd = tap->image->state_fd;
    g_array_set_size(tap->ranges, 0);
    struct heap_scan scan;
    heap_scan_start(&scan, fd, HEAP_RANGES, 1, heap_read_count(fd, HEAP_RANGES));
    for (const struct heap_range *ranges; (ranges = heap_scan_next(&scan));)
        for (const struct heap_range *range = ranges; range < ranges + scan.count; range++)
            if (range->start < range->end && range->end <= INT64_MAX &&
                range->site < tap->site_count)
                g_array_append_vals(tap->ranges, range, 1);

    const struct heap_state *head = tap->image->head;
    uint32_t own_count = __atomic_load_n(&head->own_range_count, __ATOMIC_ACQUIRE);
    uint64_t page = machine_facts(process_machine(tap->image->process_fd))->page_size;
    g_array_set_size(tap->own_ranges, 0);
    for (size_t i = 0; i < MIN(own_count, HEAP_MOST_OWN_RANGES); i++) {
        struct page_run run = {head->own_ranges[i].start & -page,
                               (head->own_ranges[i].end + page - 1) & -page};
        g_array_append_val(tap->own_ranges, run);
    }
}

static void copy_samples(struct heap_tap *tap)
{
    const uint64_t most = (uint64_t)1 << 48;
    int fd = tap->image->state_fd;
    g_array_set_size(tap->samples, 0);
    struct heap_scan scan;
    heap_scan_start(&scan, fd, HEAP_SAMPLES, 1, heap_read_count(fd, HEAP_SAMPLES));
    for (const struct heap_sample *samples; (samples = heap_scan_next(&scan));)
        for (const struct heap_sample *at = samples; at < samples + scan.count; at++)
            if (at->address && at->address < most << 9 && at->site < tap->site_count &&
                at->size < most && (uint64_t)at->bytes - at->size <= 2 * HEAP_MOST_SAMPLE_BYTES)
                g_array_append_vals(tap->samples, at, 1);
}

void heap_tap_hold(struct heap_tap *tap, bool pause)
{
    int fd = tap->image->state_fd;
    /* The copy's pages are faulted in before the program waits. */
    size_t room = heap_read_count(fd, HEAP_SITES);
    room += room / 16;
    tap->sites = g_new(struct heap_site, room);
    memset(tap->sites, 1, room * sizeof *tap->sites);

    tap->gate = (struct heap_gate){0};
    if (pause)
        heap_gate_close(&tap->gate, fd, tap->image->head);
    tap->summary = heap_read_summary(fd);
    tap->site_count = heap_read_count(fd, HEAP_SITES);
    if (tap->site_count > room)
        tap->sites = g_renew(struct heap_site, tap->sites, tap->site_count);
    heap_read_table(fd, HEAP_SITES, tap->site_count, tap->sites);
    copy_ranges(tap);
    copy_samples(tap);
    if (tap->gate.held)
        heap_gate_beat(&tap->gate);
}

void heap_tap_let_go(struct heap_tap *tap)
{
    heap_gate_start_journal(&tap->gate);
}

struct checked_walk {
    const struct heap_tap *tap;
    block_visitor *visit;
    void *context;
    /* Sites add to this and blocks take from it, each weighted by its stack. */
    uint64_t balance;
    bool strays;
};

static uint64_t weigh(const struct heap_site *site, uint64_t bytes, uint64_t blocks)
{
    uint64_t weight = (site->node * 0x9e3779b97f4a7c15ULL >> 20) | 1;
    return weight * (bytes + blocks * 0xff51afd7ed558ccdULL);
}

static void check_blocks(void *context, const struct live_block *blocks, size_t count)
{
    struct checked_walk *walk = context;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (blocks[i].site < walk->tap->site_count && blocks[i].size < (uint64_t)1 << 57) {
            walk->balance -= weigh(&walk->tap->sites[blocks[i].site], blocks[i].size, 1);
            continue;
        }
        walk->strays = true;
        walk->visit(walk->context, blocks + first, i - first);
        first = i + 1;
    }
    walk->visit(walk->context, blocks + first, count - first);
}

static void walk_state(struct heap_tap *tap, struct checked_walk *checked)
{
    struct block_walk *walk = block_walk_new(tap->image->state_fd, &tap->gate, ROOM_FOR_CHANGES);
    if (walk)
        block_walk_run(walk, check_blocks, checked);
    block_walk_free(walk);
}

static void walk_copy(struct heap_tap *tap, struct checked_walk *checked)
{
    if (!remote_look_walk(tap->look, check_blocks, checked))
        link_reject(machine_link(process_machine(tap->image->process_fd)),
                    "blocks that are malformed");
}

bool heap_tap_walk(struct heap_tap *tap, block_visitor *visit, void *context)
{
    struct checked_walk walk = {tap, visit, context, 0, false};
    if (tap->look)
        walk_copy(tap, &walk);
    else
        walk_state(tap, &walk);
    heap_gate_open(&tap->gate);

    g_array_sort(tap->samples, compare_first_words);
    for (size_t i = 0; i < tap->samples->len; i++) {
        const struct heap_sample *sample = &g_array_index(tap->samples, struct heap_sample, i);
        walk.balance -= weigh(&tap->sites[sample->site], sample->bytes, sample->count);
        visit(context, &(struct live_block){sample->address, sample->size, sample->site}, 1);
    }
    g_array_sort(tap->ranges, compare_first_words);
    g_array_sort(tap->own_ranges, compare_first_words);
    for (const struct heap_site *site = tap->sites; site < tap->sites + tap->site_count; site++)
        if (site->leaf != HEAP_LEAF_POOL)
            walk.balance += weigh(site, site->live, site->live_count);
    for (size_t i = 0; i < tap->ranges->len; i++) {
        const struct heap_range *range = &g_array_index(tap->ranges, struct heap_range, i);
        if (range->site)
            walk.balance -= weigh(&tap->sites[range->site], range->end - range->start, 1);
    }
    return !walk.balance && !walk.strays;
}

void heap_tap_abandon(struct heap_tap *tap)
{
    heap_gate_open(&tap->gate);
    g_clear_pointer(&tap->sites, g_free);
}

void heap_tap_add_profiles(struct heap_tap *tap, const int64_t *resident,
                           struct recording *recording, uint32_t image, uint32_t snapshot)
{
    struct harvest harvest = {
        .image = tap->image,
        .recording = recording,
        .image_index = image,
        .snapshot = snapshot,
        .summary = tap->summary,
        .site_count = tap->site_count,
        .sites = tap->sites,
        .resident = resident,
    };
    harvest_profiles(&harvest, tap->namer);
    g_clear_pointer(&tap->sites, g_free);
    g_free(tap->site_nodes);
    tap->site_nodes = harvest.site_nodes;
    tap->tree = harvest.tree_index;
}

bool heap_tap_is_complete(const struct heap_tap *tap)
{
    return !tap->summary.lost_calls && !tap->summary.sample_bytes && !tap->image->names->advice;
}
