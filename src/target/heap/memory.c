#include "target/heap/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/huge_pages.h"

#define CHUNK ((size_t)1 << CHUNK_BITS)

bool tracking_stopped;
struct heap_state *state;
char *state_chunks[HEAP_STATE_LARGEST >> CHUNK_BITS];
char *state_segments[HEAP_MOST_SEGMENTS][HEAP_TABLE_COUNT];

static size_t capacity, mapped, used;
static bool state_full;

struct pool {
    char *next, *end;
    size_t total;
};

static struct pool main_pool, lasting_pool;
static bool private_full;

/* Mappings grow by an eighth or more, so this is enough for any size.
 */
static struct mapping {
    char *start;
    size_t size;
    bool is_lasting;
} mappings[384];
static size_t mapping_count, mappings_size;

static void list_mapping(char *start, size_t size, bool is_lasting)
{
    if (mapping_count < sizeof mappings / sizeof *mappings)
        mappings[mapping_count++] = (struct mapping){start, size, is_lasting};
    if (!is_lasting)
        publish(mappings_size, mappings_size + size);
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static void add_chunks(char *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CHUNK)
        state_chunks[(mapped + offset) / CHUNK] = memory + offset;
    mapped += size;
}

bool state_open(int fd)
{
    struct heap_state *first = (void *)syscall(SYS_mmap, NULL, CHUNK, PROT_READ | PROT_WRITE,
                                               MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (first == MAP_FAILED)
        return false;
    syscall(SYS_madvise, first, CHUNK, MADV_DONTFORK);
    syscall(SYS_madvise, first, CHUNK, MADV_DONTDUMP);
    add_chunks((char *)first, CHUNK);
    list_mapping((char *)first, PAGE, true);
    list_mapping((char *)first + PAGE, CHUNK - PAGE, false);
    capacity = first->capacity;
    first->used = used = round_up(sizeof *first, PAGE);
    state = first;
    return true;
}

/*
 * With an old size of 0, mremap maps the same file again from the given page on, and may go further
 * into it. That is how the state grows with no descriptor.
 */
static bool map_more(void)
{
    char *last_page = state_chunks[mapped / CHUNK - 1] + CHUNK - PAGE;
    size_t size = round_up(mapped / 8, CHUNK);
    if (size > HEAP_STATE_LARGEST - mapped)
        size = HEAP_STATE_LARGEST - mapped;
    char *room = (char *)syscall(SYS_mmap, NULL, HUGE_PAGE + size, PROT_NONE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return false;
    list_mapping(room, HUGE_PAGE + size, false);
    char *memory = (char *)huge_page_after((uintptr_t)room + PAGE);
    if (syscall(SYS_mremap, last_page, 0, PAGE + size, MREMAP_MAYMOVE | MREMAP_FIXED,
                memory - PAGE) == -1)
        return false;
    add_chunks(memory, size);
    return true;
}

/* One call costs much less than a fault for each page, but short programs need few pages. */
static void fill(size_t start, size_t end, bool dense)
{
    static bool is_huge;
    if (start < CHUNK)
        return;
    size_t boundary = huge_page_after(start);
    if (boundary < end)
        is_huge = huge_page_fill(state_at(boundary / HEAP_LINE));
    /* Mapping for reading takes pages in batches, and makes those of a memory file writable too. */
    if (dense && !is_huge)
        syscall(SYS_madvise, state_at(start / HEAP_LINE), end - start, MADV_POPULATE_READ);
}

RARE heap_place state_take(size_t size, bool dense)
{
    if (acquire(state_full))
        return 0;
    LOCKED;
    if (state_full)
        return 0;
    size = round_up(size, PAGE);
    size_t start = used < mapped && used + size > mapped ? mapped : used;
    errno = EFBIG;
    if (start + size > capacity || (start + size > mapped && !map_more())) {
        state->lost_errno = errno;
        publish(state_full, true);
        return 0;
    }
    used = start + size;
    publish(state->used, used);
    fill(start, used, dense);
    return start / HEAP_LINE;
}

RARE void state_count_lost(void)
{
    __atomic_add_fetch(&state->lost_calls, 1, __ATOMIC_RELAXED);
}

RARE bool table_reach(enum heap_table table, uint32_t index)
{
    uint32_t segment = table_segment_of(table, index);
    if (segment >= HEAP_MOST_SEGMENTS)
        return false;
    if (acquire(state_segments[segment][table]))
        return true;
    if (acquire(state_full))
        return false;
    LOCKED;
    if (!state_segments[segment][table]) {
        heap_place place = state_take(HEAP_SEGMENT, segment > 0);
        if (!place)
            return false;
        publish(state->segments[segment][table], place);
        publish(state_segments[segment][table], state_at(place));
    }
    return true;
}

void state_own(const void *start, size_t size)
{
    uint32_t count = state->own_range_count;
    if (count >= HEAP_MOST_OWN_RANGES)
        return;
    state->own_ranges[count] = (struct heap_own_range){(uintptr_t)start, (uintptr_t)start + size};
    publish(state->own_range_count, count + 1);
}

static bool pool_grow(struct pool *pool, size_t least)
{
    /* The stack tree is read at random, so once it is large it gains much from huge pages. */
    bool huge = pool == &main_pool && pool->total >= HUGE_PAGE;
    size_t size = least > pool->total / 4 ? least : pool->total / 4;
    size = round_up(size, huge ? HUGE_PAGE : pool == &main_pool ? HUGE_PAGE / 2 : 16 * PAGE);
    size_t padded = huge ? size + HUGE_PAGE : size;
    char *memory = (char *)syscall(SYS_mmap, NULL, padded, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    syscall(SYS_madvise, memory, padded, MADV_WIPEONFORK);
    syscall(SYS_madvise, memory, padded, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    state_own(memory, padded);
    list_mapping(memory, padded, pool == &lasting_pool);
    pool->next = huge ? (char *)huge_page_after((uintptr_t)memory) : memory;
    pool->end = pool->next + size;
    pool->total += size;
    return true;
}

static RARE void *pool_take(struct pool *pool, size_t size)
{
    if (acquire(private_full))
        return NULL;
    LOCKED;
    size = round_up(size, (size_t)2 * HEAP_LINE);
    if (private_full)
        return NULL;
    if (size > (size_t)(pool->end - pool->next) && !pool_grow(pool, size)) {
        state->lost_errno = errno;
        publish(private_full, true);
        return NULL;
    }
    pool->next += size;
    return pool->next - size;
}

void *private_take(size_t size)
{
    return pool_take(&main_pool, size);
}

void *private_take_lasting(size_t size)
{
    return pool_take(&lasting_pool, size);
}

size_t memory_mapped(void)
{
    return acquire(mappings_size);
}

static void unmap(bool with_lasting)
{
    for (struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++) {
        if (mapping->size && (with_lasting || !mapping->is_lasting)) {
            syscall(SYS_munmap, mapping->start, mapping->size);
            mapping->size = 0;
        }
    }
}

void memory_release(void)
{
    LOCKED;
    state_full = private_full = true;
    unmap(false);
}

void memory_release_all(void)
{
    unmap(true);
}
