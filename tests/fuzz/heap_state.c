/* A heap state that the input has written: each part is an offset of four bytes, and what is there.
 */
#include <unistd.h>

#include "fuzz.h"
#include "heap/harvest.h"
#include "heap/tap.h"
#include "probe/heap_state_file.h"
#include "wire/heap_copy.h"

enum {
    CAPACITY = 16 << 20,
    TABLES = 1 << 20,
    PAGES = TABLES + HEAP_TABLE_COUNT * HEAP_SEGMENT,
    SLOTS = PAGES + HEAP_SEGMENT,
};

static void ignore_blocks(void *context G_GNUC_UNUSED,
                          const struct live_block *blocks G_GNUC_UNUSED, size_t count G_GNUC_UNUSED)
{
}

static void read_as_snapshot(struct heap_image *image, struct namer *namer,
                             struct recording *recording)
{
    OWNED(heap_tap) tap = heap_tap_new(image, namer);
    heap_tap_hold(tap, false);
    heap_tap_let_go(tap);
    heap_tap_walk(tap, ignore_blocks, NULL);
    heap_tap_add_profiles(tap, NULL, recording, recording_add_nameless_image(recording), 0);
}

void fuzz_heap_state(struct cursor input)
{
    int fd = heap_state_file_new(CAPACITY, 0);
    while (cursor_left(&input)) {
        struct cursor part = fuzz_take_part(&input);
        off_t offset = (off_t)(cursor_unsigned(&part, 4) % (CAPACITY / 2));
        g_assert_true(pwrite(fd, part.at, cursor_left(&part), offset) >= 0);
    }
    struct recording *recording = recording_new("heap");
    recording_add_snapshot(recording, (struct snapshot){0});
    struct image about = {g_strdup("box"),
                          .pid = 42,
                          .name = g_strdup("program"),
                          .executable = g_strdup(""),
                          .arguments = g_new0(char *, 1),
                          .ended = 9};
    struct heap_image *image = heap_image_of_copy(about, fd);
    struct namer namer = namer_make(&recording->frames);
    if (fuzz_choose(2)) {
        read_as_snapshot(image, &namer, recording);
    } else {
        heap_image_begin(image, NULL, 0, 0);
        sampler_take(image->sampler, fd, 5);
        harvest_image(image, &namer, recording);
    }
    heap_image_free(image);
    namer_clear(&namer);
    fuzz_show_one(recording);
}

#define TABLE(type, ...)                                                                           \
    {                                                                                              \
        (const struct type[]){__VA_ARGS__}, sizeof((const struct type[]){__VA_ARGS__})             \
    }

/* From entry 1 on. */
static const struct {
    const void *entries;
    size_t size;
} sample[HEAP_TABLE_COUNT] = {
    [HEAP_MODULES] = TABLE(heap_module, {.start = 0x1000, .token = 1, .path = "absent.so"}),
    [HEAP_LOCATIONS] = TABLE(heap_location, {0}, {0x1010, 1, 0}, {0x1020, 1, 0}, {0x9000, 0, 0},
                             {1, HEAP_POOL_MODULE, 0}),
    [HEAP_NODES] = TABLE(heap_node, {0, HEAP_CUT << 2}, {0, 2 << 2}, {2, 3 << 2 | HEAP_LEAF_MALLOC},
                         {1, 4 << 2 | HEAP_LEAF_MMAP}, {0, 5 << 2}, {5, 2 << 2 | HEAP_LEAF_POOL}),
    [HEAP_SITES] = TABLE(heap_site, {64, 2, 64, 90, 200, 5, 1, 3, HEAP_LEAF_MALLOC},
                         {4096, 1, 0, 0, 4096, 1, 0, 4, HEAP_LEAF_MMAP},
                         {8, 1, 8, 8, 8, 1, 0, 6, HEAP_LEAF_POOL}),
    [HEAP_THREADS] = TABLE(heap_thread, {.sizes = {{1, 8}, {4, 192}}}),
    [HEAP_REGIONS] = TABLE(heap_region, {0, PAGES / HEAP_LINE, 0}),
    [HEAP_RANGES] = TABLE(heap_range, {.start = 0x20000, .end = 0x21000, .site = 2},
                          {.start = 0x22000, .end = 0x24000}),
    [HEAP_SAMPLES] = TABLE(heap_sample, {0x5100, 16, 32, 2, 1}),
    [HEAP_NAMES] = TABLE(heap_name, {"pool"}),
    [HEAP_MARKS] = TABLE(heap_mark, {.time = 3, .name = 1, .first = 1, .end = 2}),
    [HEAP_MARKED] =
        TABLE(heap_marked, {.live = 32, .live_count = 1, .node = 3, .leaf = HEAP_LEAF_MALLOC}),
};

static void append_place(GString *out, uint32_t offset, const void *bytes, size_t size)
{
    g_string_append_len(out, (const char *)&offset, sizeof offset);
    g_string_append_len(out, bytes, (gssize)size);
    g_string_append(out, FUZZ_SEPARATOR);
}

static void append_slots(GString *out)
{
    const heap_place first = SLOTS / HEAP_LINE;
    struct heap_page page = {{first, first + 100, first + 200, first + 300}};
    append_place(out, PAGES + 5 * sizeof page, &page, sizeof page);
    append_place(out, SLOTS, &(heap_small_block){1 << 9 | 32 << 2}, sizeof(heap_small_block));
    append_place(out, page.slots[HEAP_TIER_MEDIUM] * HEAP_LINE, &(struct heap_block){1, 64, 200},
                 sizeof(struct heap_block));
    append_place(out, page.slots[HEAP_TIER_LARGE] * HEAP_LINE,
                 &(struct heap_large_block){1, 512, 2000}, sizeof(struct heap_large_block));
}

void seed_heap_state(char *const *samples G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    uint32_t last[HEAP_TABLE_COUNT + 5] = {0};
    heap_place segments[HEAP_TABLE_COUNT];
    for (uint32_t table = 0; table < HEAP_TABLE_COUNT; table++) {
        uint32_t start = TABLES + table * HEAP_SEGMENT, size = heap_entry_sizes[table];
        append_place(out, start + size, sample[table].entries, sample[table].size);
        last[table] = sample[table].size / size;
        segments[table] = start / HEAP_LINE;
    }
    append_place(out, offsetof(struct heap_state, last), last, sizeof last);
    append_place(out, offsetof(struct heap_state, segments), segments, sizeof segments);
    append_place(out, offsetof(struct heap_state, level), (int64_t[]){64, 90}, 2 * sizeof(int64_t));
    append_place(out, offsetof(struct heap_state, sample_bytes), (char[48]){0}, 48);
    append_slots(out);
    fuzz_add_seed(out);
}

static void append_run(GString *out, unsigned table, size_t count, const void *words, size_t size)
{
    fuzz_append_number(out, table);
    fuzz_append_number(out, 1);
    fuzz_append_number(out, count);
    for (struct cursor bytes = cursor_over(words, size); cursor_left(&bytes);)
        fuzz_append_number(out, cursor_unsigned(&bytes, sizeof(uint64_t)));
}

void sample_heap_append_runs(GString *out, uint64_t sample_bytes)
{
    for (unsigned table = 0; table < HEAP_TABLE_COUNT; table++)
        append_run(out, table, sample[table].size / heap_entry_sizes[table], sample[table].entries,
                   sample[table].size);
    static struct heap_state head;
    head.sample_bytes = sample_bytes;
    append_run(out, HEAP_COPY_HEAD, 1, &head, HEAP_COPY_HEAD_SIZE);
}
