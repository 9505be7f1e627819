#include "heap/harvest.h"

#include <errno.h>

#include "heap/leaks/findings.h"
#include "heap/stacks.h"
#include "probe/heap_reader.h"

enum {
    LIVE,
    RESIDENT,
    ALLOCATED,
    ALLOCATIONS,
    LIVE_COUNT,
    PEAK,
    TEMPORARY,
    FIRST_OF_LEAKS,
    HEAP_METRICS = FIRST_OF_LEAKS + LEAK_METRICS
};
static const char *const metric_names[HEAP_METRICS] = {"live",        "resident",       "allocated",
                                                       "allocations", "live_count",     "peak",
                                                       "temporary",   LEAK_METRIC_NAMES};

/* Sets of metrics. */
enum {
    OF_SIZES = 1 << ALLOCATED | 1 << ALLOCATIONS,
    OF_MARKS = 1 << LIVE | 1 << LIVE_COUNT,
    OF_MMAP = OF_SIZES | OF_MARKS,
    OF_HEAP = OF_MMAP | 1 << PEAK | 1 << TEMPORARY,
    OF_LEAKS = (1 << HEAP_METRICS) - (1 << FIRST_OF_LEAKS),
};

/* The profiles that sites count in. */
enum {
    IN_HEAP,
    IN_MMAP,
    IN_POOL,
    SITE_PROFILES
};

struct rows {
    const char *profile;
    unsigned metrics;
    int64_t last_node;
    struct column_writer nodes, values[HEAP_METRICS];
};

static inline void add_row(struct rows *rows, uint32_t node, const int64_t values[HEAP_METRICS])
{
    column_writer_add(&rows->nodes, node - rows->last_node);
    rows->last_node = node;
    for (size_t i = 0; i < HEAP_METRICS; i++)
        if (rows->metrics >> i & 1)
            column_writer_add(&rows->values[i], values[i]);
}

static void add_profile(struct harvest *harvest, struct rows *rows, uint32_t tree)
{
    struct profile profile =
        profile_make(rows->profile, harvest->image_index, harvest->snapshot, tree);
    profile.nodes = column_writer_finish(&rows->nodes);
    for (size_t i = 0; i < HEAP_METRICS; i++)
        if (rows->metrics >> i & 1)
            profile_add_metric(&profile, metric_find(metric_names[i]),
                               column_writer_finish(&rows->values[i]));
    recording_add_profile(harvest->recording, profile);
}

static size_t profile_of(uint32_t leaf)
{
    return leaf == HEAP_LEAF_MMAP ? IN_MMAP : leaf == HEAP_LEAF_POOL ? IN_POOL : IN_HEAP;
}

static uint32_t place_leaf(struct image_stacks *stacks, uint32_t node)
{
    bool is_placed = node < stacks->placed->len;
    stacks->damaged |= !is_placed;
    return is_placed ? g_array_index(stacks->placed, struct placed_node, node).as_leaf : 0;
}

static void add_site_profiles(struct harvest *harvest, struct rows rows[SITE_PROFILES])
{
    for (size_t i = 0; i < SITE_PROFILES; i++)
        if (i != IN_POOL || harvest->has_pools)
            add_profile(harvest, &rows[i], harvest->tree_index);
}

static void add_site_rows(struct harvest *harvest, const struct heap_site *sites, uint32_t first,
                          uint32_t count, struct rows rows[SITE_PROFILES])
{
    struct image_stacks *stacks = harvest->image->stacks;
    for (uint32_t i = 0; i < count; i++) {
        const struct heap_site *site = &sites[i];
        uint32_t node = place_leaf(stacks, site->node);
        size_t profile = profile_of(site->leaf);
        int64_t peak = profile == IN_POOL ? harvest->summary.pool_peak : harvest->summary.peak;
        harvest->has_pools |= profile == IN_POOL;
        harvest->site_nodes[first + i] = node;
        int64_t values[HEAP_METRICS] = {
            [LIVE] = site->live,
            [RESIDENT] = harvest->resident ? harvest->resident[first + i] : 0,
            [ALLOCATED] = site->allocated,
            [ALLOCATIONS] = site->allocations,
            [LIVE_COUNT] = site->live_count,
            [PEAK] = site->peak_seen >= peak ? site->live_at_peak : site->live,
            [TEMPORARY] = site->temporary,
        };
        bool has_leaks =
            profile == IN_HEAP && harvest->image->leaks &&
            leak_findings_fill(harvest->image->leaks, first + i, site, values + FIRST_OF_LEAKS);
        if (has_leaks || values[ALLOCATIONS] || values[LIVE_COUNT] || values[LIVE] ||
            values[RESIDENT])
            add_row(&rows[profile], node, values);
    }
}

static void add_sites(struct harvest *harvest)
{
    unsigned resident = harvest->resident ? 1 << RESIDENT : 0;
    unsigned leaks = harvest->image->leaks ? OF_LEAKS : 0;
    struct rows rows[SITE_PROFILES] = {{.profile = "heap", .metrics = OF_HEAP | resident | leaks},
                                       {.profile = "mmap", .metrics = OF_MMAP | resident},
                                       {.profile = "pool", .metrics = OF_HEAP}};
    if (harvest->sites) {
        add_site_rows(harvest, harvest->sites, 0, harvest->site_count, rows);
    } else {
        struct heap_scan scan;
        heap_scan_start(&scan, harvest->image->state_fd, HEAP_SITES, 1, harvest->site_count);
        for (const struct heap_site *sites; (sites = heap_scan_next(&scan));) {
            sampler_add_sites(harvest->image->sampler, sites, scan.first, scan.count);
            add_site_rows(harvest, sites, scan.first, scan.count, rows);
        }
    }
    add_site_profiles(harvest, rows);
}

static void add_mark(struct harvest harvest, const struct heap_mark *mark)
{
    struct heap_image *image = harvest.image;
    int64_t time = CLAMP(mark->time, image->origin + image->about.started,
                         image->origin + image->about.ended) -
                   image->origin;
    harvest.snapshot = recording_add_snapshot(
        harvest.recording,
        (struct snapshot){time, g_strdup(heap_read_name(image->state_fd, mark->name).text)});
    struct rows rows[SITE_PROFILES] = {{.profile = "heap", .metrics = OF_MARKS},
                                       {.profile = "mmap", .metrics = OF_MARKS},
                                       {.profile = "pool", .metrics = OF_MARKS}};
    struct heap_scan scan;
    uint32_t count = heap_read_count(image->state_fd, HEAP_MARKED);
    heap_scan_start(&scan, image->state_fd, HEAP_MARKED, mark->first, MIN(mark->end, count));
    for (const struct heap_marked *sites; (sites = heap_scan_next(&scan));)
        for (const struct heap_marked *at = sites; at < sites + scan.count; at++)
            if (profile_of(at->leaf) != IN_POOL || harvest.has_pools)
                add_row(&rows[profile_of(at->leaf)], place_leaf(image->stacks, at->node),
                        (int64_t[HEAP_METRICS]){[LIVE] = at->live, [LIVE_COUNT] = at->live_count});
    add_site_profiles(&harvest, rows);
}

/* Each is a snapshot, after that of the images' ends. */
static void add_marks(struct harvest *harvest)
{
    bool dropped = harvest->summary.marks_dropped;
    struct heap_scan scan;
    heap_scan_start(&scan, harvest->image->state_fd, HEAP_MARKS, 1, harvest->mark_count);
    for (const struct heap_mark *marks; (marks = heap_scan_next(&scan));) {
        for (uint32_t i = 0; i < scan.count; i++) {
            if (harvest->recording->snapshots->len > HEAP_MOST_MARKS)
                dropped = true;
            else
                add_mark(*harvest, &marks[i]);
        }
    }
    if (dropped)
        recording_add_note(harvest->recording, NOTE_HINT, NO_IMAGE,
                           "only the first %d marks are kept", HEAP_MOST_MARKS);
}

static char *size_class_name(unsigned size_class)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned bits = size_class + 3;
    return g_strdup_printf("up to %u %s", 1U << bits % 10, units[bits / 10]);
}

static void add_sizes(struct harvest *harvest, struct namer *namer)
{
    int64_t classes[HEAP_SIZE_CLASSES][HEAP_METRICS] = {0};
    int state_fd = harvest->image->state_fd;
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, HEAP_THREADS, 1, heap_read_count(state_fd, HEAP_THREADS));
    for (const struct heap_thread *threads; (threads = heap_scan_next(&scan));) {
        for (const struct heap_thread *at = threads; at < threads + scan.count; at++) {
            for (size_t i = 0; i < HEAP_SIZE_CLASSES; i++) {
                classes[i][ALLOCATIONS] =
                    metric_add(classes[i][ALLOCATIONS], at->sizes[i].allocations);
                classes[i][ALLOCATED] = metric_add(classes[i][ALLOCATED], at->sizes[i].allocated);
            }
        }
    }
    struct tree_writer tree = {0};
    struct rows rows = {.profile = "sizes", .metrics = OF_SIZES};
    for (unsigned i = 0; i < HEAP_SIZE_CLASSES; i++) {
        if (!classes[i][ALLOCATIONS])
            continue;
        if (!namer->size_frames[i]) {
            g_autofree char *name = size_class_name(i);
            namer->size_frames[i] = frames_add_label(namer->frames, name);
        }
        add_row(&rows, tree_writer_add(&tree, 0, namer->size_frames[i]), classes[i]);
    }
    add_profile(harvest, &rows, recording_add_tree(harvest->recording, tree_writer_finish(&tree)));
}

static void add_timeline(struct harvest *harvest)
{
    struct timeline timeline = {
        .profile = g_strdup("heap"),
        .metric = g_strdup("live"),
        .image = harvest->image_index,
        .tree = harvest->tree_index,
    };
    sampler_finish(harvest->image->sampler, harvest->site_nodes, harvest->site_count, &timeline);
    recording_add_timeline(harvest->recording, timeline);
}

static void note_sampling(struct harvest *harvest)
{
    static const char *const estimated[] = {"heap", "sizes"};
    int64_t bytes = (int64_t)harvest->summary.sample_bytes;
    for (size_t i = 0; bytes && i < G_N_ELEMENTS(estimated); i++)
        recording_add_profile_note(
            harvest->recording, NOTE_ESTIMATED, estimated[i],
            "the heap's figures are scaled up from a sample, of one allocation in %s on average",
            unit_format(UNIT_BYTES, bytes).text);
}

static void add_notes(struct harvest *harvest)
{
    struct heap_summary summary = harvest->summary;
    g_autofree char *lost = g_strdup_printf(
        "%s calls were not recorded, because the tables could not grow: %s",
        unit_format(UNIT_COUNT, (int64_t)summary.lost_calls).text,
        summary.lost_errno == EFBIG ? "they reached the limit on file size (ulimit -f)"
                                    : "out of memory or address space (see ulimit -v)");
    const char *const notes[] = {
        harvest->image->names->advice,
        summary.lost_calls ? lost : NULL,
        summary.gate & HEAP_GATE_STOPPED
            ? "tracking stopped early, because the program needed the address space "
              "that the tables took; raise ulimit -v, -d or -l"
            : NULL,
        harvest->image->is_cut_off
            ? "the link dropped while it ran, so its figures are those of the last copy"
            : NULL,
        harvest->image->stacks->damaged
            ? "it wrote over the profiler's tables, so some stacks are missing"
            : NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        if (notes[i])
            recording_add_note(harvest->recording, NOTE_INCOMPLETE, harvest->image_index, "%s",
                               notes[i]);
}

void harvest_profiles(struct harvest *harvest, struct namer *namer)
{
    /* A program that still runs adds to each table before the one that refers to it. */
    struct heap_image *image = harvest->image;
    image_stacks_update(image, namer, true);
    harvest->tree_index =
        recording_add_tree(harvest->recording, tree_writer_finish(&image->stacks->tree));
    harvest->site_nodes = g_new0(uint32_t, harvest->site_count);
    add_sites(harvest);
    add_sizes(harvest, namer);
    if (!image->is_foreign)
        add_marks(harvest);
    add_notes(harvest);
    if (image->leaks)
        leak_findings_record(image->leaks, harvest->recording, harvest->image_index,
                             harvest->snapshot);
    note_sampling(harvest);
    image_names_add_notes(image->names, harvest->recording);
    image_names_add_places(image->names, harvest->recording, harvest->image_index);
    g_array_set_size(image->stacks->placed, 1);
}

void harvest_image(struct heap_image *image, struct namer *namer, struct recording *recording)
{
    struct harvest harvest = {
        .image = image,
        .recording = recording,
        .image_index = recording->images->len,
        .summary = heap_read_summary(image->state_fd),
        .mark_count = heap_read_count(image->state_fd, HEAP_MARKS),
        .site_count = heap_read_count(image->state_fd, HEAP_SITES),
    };
    sampler_begin_moment(image->sampler, image->about.ended);
    harvest_profiles(&harvest, namer);
    add_timeline(&harvest);
    g_free(harvest.site_nodes);
    recording_add_image(recording, image->about);
    image->about = (struct image){0};
}
