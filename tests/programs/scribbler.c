/* Writes over the memory that it shares with proclens, and allocates no more after that. */
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "heap/case.h"
#include "probe/file_calls.h"
#include "proclens.h"
#include "wire/heap_session.h"
#include "wire/heap_state.h"

struct area {
    char *start, *end;
};

static unsigned long long chance;
static struct area heap;
static struct heap_state *state;
static struct heap_session *session;
static void *kept_blocks[2000];

SIZED_SITE(site_block)

static size_t below(size_t limit)
{
    return random_below(&chance, limit);
}

/* The longest mapping of a memory file's start. */
static struct area find(const char *name)
{
    static char line[512];
    struct area found = {0}, area;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (long offset; fgets(line, sizeof line, maps);)
        if (strstr(line, name) &&
            sscanf(line, "%p-%p %*s %lx", (void **)&area.start, (void **)&area.end, &offset) == 3 &&
            !offset && area.end - area.start > found.end - found.start)
            found = area;
    CHECK(found.start);
    return found;
}

static uint64_t odd_number(void)
{
    uint64_t numbers[] = {below(4),
                          below(40),
                          below(5000),
                          below(1ULL << 32) << below(33),
                          (1ULL << below(64)) - below(2),
                          -below(3),
                          (uintptr_t)kept_blocks[below(COUNT(kept_blocks))]};
    return numbers[below(COUNT(numbers))];
}

static void scribble(void *start, size_t size)
{
    size_t width = size >= 8 && below(2) ? 8 : 4;
    memcpy((char *)start + below(size / width) * width, &(uint64_t){odd_number()}, width);
}

static void wake(uint32_t *doorbell)
{
    __atomic_add_fetch(doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void prepare_heap(void)
{
    pthread_t thread;
    chance = strtoull(arguments[0], NULL, 10);
    CHECK(pthread_create(&thread, NULL, rest, NULL) == 0);
    for (size_t i = 0; i < COUNT(kept_blocks); i++)
        kept_blocks[i] = site_block(1 + below(i % 8 ? 200 : 9000));
    KEEP(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    proclens_pool_allocate(kept_blocks, "pool", kept_blocks, 8);
    proclens_mark("mark");
    session = (struct heap_session *)find(HEAP_SESSION_NAME).start;
    heap = find(HEAP_STATE_NAME " (deleted)");
    state = (struct heap_state *)heap.start;
}

/* Prints the pid, and takes steps until the input ends, but at least so many. */
static void go_on(void (*step)(void))
{
    char pid[16];
    for (int i = 0; i < 50; i++)
        step();
    CHECK(write(STDOUT_FILENO, pid, snprintf(pid, sizeof pid, "%d\n", getpid())) > 0);
    for (int i = 0; poll(&(struct pollfd){.events = POLLIN}, 1, 1) <= 0 || i < 30; i++)
        step();
    syscall(SYS_exit_group, 7);
}

static void ask_for_scan(void)
{
    __atomic_store_n(&state->ending.step, HEAP_SCAN_ASKED, __ATOMIC_SEQ_CST);
    wake(&session->doorbell);
}

/* The magic and the version stay, or no reader would look further. */
static void scribble_on_heap(void)
{
    enum heap_table table = below(HEAP_TABLE_COUNT);
    uint64_t segment = (uint64_t)state->segments[0][table] * HEAP_LINE;
    size_t used = (state->last[table] % 64 + 2) * heap_entry_sizes[table];
    char *first = (char *)&state->modules_known;
    size_t choice = below(100), size = heap.end - heap.start;
    if (choice < 4)
        scribble(first, (char *)&state->own_ranges[4] - first);
    else if (choice < 5)
        scribble(state->segments, 2 * sizeof *state->segments);
    else if (choice < 10)
        scribble(session, offsetof(struct heap_session, obstacles[1]));
    else if (choice < 15)
        state->journal[state->journal_added % HEAP_JOURNAL_ENTRIES] =
            (struct heap_journal_entry){odd_number(), odd_number(), odd_number(),
                                        state->journal_added + 1},
                                              state->journal_added++;
    else if (choice < 60 && segment && segment + used < size)
        scribble(heap.start + segment, used);
    else
        for (uint32_t *word = (uint32_t *)(heap.start + sizeof *state) + below(size / 16),
                      left = 999;
             --left && (char *)(word + 1) < heap.end; word++)
            if (*word && !below(20))
                scribble(word, sizeof *word);
    if (!below(20))
        ask_for_scan();
}

static void anywhere(void)
{
    prepare_heap();
    go_on(scribble_on_heap);
}

/* Leaves the sums right, so that a leak scan goes on to use the rest. */
static void scribble_beside_blocks(void)
{
    static const enum heap_table tables[] = {HEAP_MODULES, HEAP_LOCATIONS, HEAP_NODES, HEAP_NAMES};
    enum heap_table table = tables[below(COUNT(tables))];
    scribble(heap.start + (uint64_t)state->segments[0][table] * HEAP_LINE,
             (state->last[table] + 1) * heap_entry_sizes[table]);
    scribble(&state->ending.stack, (char *)&state->own_ranges[4] - (char *)&state->ending.stack);
    state->inherited_break = odd_number();
    if (!below(20))
        ask_for_scan();
}

static void beside_blocks(void)
{
    prepare_heap();
    go_on(scribble_beside_blocks);
}

/* 16,383 regions with the same pages, which all have the same slots: 137 billion blocks. */
static void forged_blocks(void)
{
    prepare_heap();
    char *end = heap.end - HEAP_SEGMENT;
    struct heap_page *pages = (struct heap_page *)end;
    struct heap_block *slots = (struct heap_block *)end - 512;
    struct heap_region *regions =
        (struct heap_region *)(heap.start + (uint64_t)state->segments[0][HEAP_REGIONS] * HEAP_LINE);
    for (int i = 0; i < 512; i++)
        slots[i] = (struct heap_block){1, i * 8, 8};
    for (size_t i = 0; i < HEAP_SEGMENT / sizeof *pages; i++) {
        pages[i].slots[HEAP_TIER_DENSE] = ((char *)slots - heap.start) / HEAP_LINE;
        regions[i] = (struct heap_region){i, (end - heap.start) / HEAP_LINE, 0};
    }
    state->last[HEAP_REGIONS] = HEAP_SEGMENT / sizeof *regions - 1;
    ask_for_scan();
    meet_test();
    syscall(SYS_exit_group, 7);
}

static struct file_lanes *shared;

/* Well framed, so that its fields are used. */
static void forge_record(struct lane *lane)
{
    static const char *const paths[] = {"",  "/",    "/a",   "/a/b", "/a/b/c",        "a",
                                        ".", "/a/.", "../a", "//",   "/proc/self/cwd"};
    struct file_record record = {
        .time = (int64_t)odd_number(),
        .pid = below(2) ? getpid() : (int)odd_number(),
        .number = below(2)   ? 0
                  : below(2) ? getpid()
                             : (int)odd_number(),
        .kind = below(2) ? RECORD_CALL : below(RECORD_DOUBT + 2),
        .action = below(FILE_ACTION_COUNT),
        .flags = below(1 << 16),
        .sights = {{(int64_t)odd_number(), below(6), below(2)},
                   {(int64_t)odd_number(), below(6), below(2)}},
    };
    char *start = lane->bytes + lane->written % LANE_SIZE, *text = start + sizeof record;
    for (size_t i = 0; i < RECORD_STRINGS; i++) {
        const char *path = paths[below(COUNT(paths))];
        record.lengths[i] = strlen(path);
        text = stpcpy(text, path) + 1;
    }
    record.sequence = __atomic_fetch_add(&shared->sequence, 1, __ATOMIC_SEQ_CST);
    memcpy(start, &record, sizeof record);
    __atomic_add_fetch(&lane->written, record_size(&record), __ATOMIC_SEQ_CST);
}

static void scribble_on_lanes(void)
{
    for (int i = 0; i < 20; i++)
        forge_record(&shared->lanes[1 + below(LANE_COUNT - 1)]);
    if (!below(4))
        scribble(&shared->lanes[below(LANE_COUNT)], offsetof(struct lane, bytes[256]));
    if (!below(4))
        scribble(&shared->lanes[below(LANE_COUNT)], 8);
    if (!below(10))
        scribble(shared, offsetof(struct file_lanes, lanes));
    wake(&shared->doorbell);
}

static void lanes(void)
{
    chance = strtoull(arguments[0], NULL, 10);
    shared = (struct file_lanes *)find("memfd:proclens-files").start;
    go_on(scribble_on_lanes);
}

SCENARIOS(anywhere, beside_blocks, forged_blocks, lanes)
