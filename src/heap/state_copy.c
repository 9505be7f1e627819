#include "heap/state_copy.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/heap_reader.h"

enum {
    RUN_TABLE,
    RUN_FIRST,
    RUN_COUNT,
    RUN_FIELDS
};

struct state_copy {
    int fd;
    uint64_t capacity, used;
    uint32_t last[HEAP_TABLE_COUNT];

    uint64_t number; /* the one that is arriving */
    unsigned shift;  /* 64 or more after a failure */
    uint64_t run[RUN_FIELDS];
    unsigned fields;
    char *entries; /* of the run; NULL between runs */
    size_t size, filled;
};

struct state_copy *state_copy_new(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t capacity = MIN(limit.rlim_cur, STATE_COPY_LARGEST);
    int fd = sealed_file_new("proclens-copy", MAX(capacity, sizeof(struct heap_state)));
    if (fd < 0)
        return NULL;
    struct state_copy *copy = g_new(struct state_copy, 1);
    uint64_t head_segments = sizeof(struct heap_state) / HEAP_SEGMENT + 1;
    *copy =
        (struct state_copy){.fd = fd, .capacity = capacity, .used = head_segments * HEAP_SEGMENT};
    return copy;
}

void state_copy_free(struct state_copy *copy)
{
    close(copy->fd);
    g_free(copy->entries);
    g_free(copy);
}

int state_copy_open(const struct state_copy *copy)
{
    return fcntl(copy->fd, F_DUPFD_CLOEXEC, 0);
}

uint64_t state_copy_size(const struct state_copy *copy)
{
    uint64_t size = 0;
    for (size_t i = 0; i < HEAP_TABLE_COUNT; i++)
        size += (uint64_t)copy->last[i] * heap_entry_sizes[i];
    return size;
}

static bool put(const struct state_copy *copy, const void *bytes, size_t size, uint64_t offset)
{
    return pwrite(copy->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool add_segment(struct state_copy *copy, enum heap_table table, uint64_t segment)
{
    heap_place place = (heap_place)(copy->used / HEAP_LINE);
    copy->used += HEAP_SEGMENT;
    return copy->used <= copy->capacity &&
           put(copy, &place, sizeof place, offsetof(struct heap_state, segments[segment][table]));
}

static bool store_entries(struct state_copy *copy)
{
    enum heap_table table = copy->run[RUN_TABLE];
    uint32_t first = copy->run[RUN_FIRST], last = first + copy->run[RUN_COUNT] - 1;
    uint64_t size = heap_entry_sizes[table];
    if (!heap_entry_offset(copy->fd, table, first) &&
        !add_segment(copy, table, first * size / HEAP_SEGMENT))
        return false;
    copy->last[table] = MAX(copy->last[table], last);
    return put(copy, copy->entries, copy->size, heap_entry_offset(copy->fd, table, first)) &&
           put(copy, &copy->last[table], sizeof last, offsetof(struct heap_state, last[table]));
}

/* The counts stay those of what has arrived. */
static bool store_head(const struct state_copy *copy)
{
    memcpy(copy->entries + offsetof(struct heap_state, last), copy->last, sizeof copy->last);
    return put(copy, copy->entries, HEAP_COPY_HEAD_SIZE, 0);
}

/* The size of the run; 0 unless it joins its table and lies in one segment. */
static size_t run_size(const struct state_copy *copy)
{
    uint64_t table = copy->run[RUN_TABLE], first = copy->run[RUN_FIRST];
    uint64_t count = copy->run[RUN_COUNT];
    if (table >= HEAP_TABLE_COUNT)
        return table == HEAP_COPY_HEAD && count == 1 ? HEAP_COPY_HEAD_SIZE : 0;
    uint64_t size = heap_entry_sizes[table], most = HEAP_SEGMENT / size;
    bool fits = first && first <= copy->last[table] + 1ULL && count <= most - first % most &&
                first / most < HEAP_MOST_SEGMENTS;
    return fits ? count * size : 0;
}

static bool take_number(struct state_copy *copy, uint64_t number)
{
    if (!copy->entries) {
        copy->run[copy->fields++] = number;
        if (copy->fields < RUN_FIELDS)
            return true;
        copy->size = run_size(copy);
        return (copy->entries = g_malloc(copy->size));
    }
    memcpy(copy->entries + copy->filled, &number, sizeof number);
    copy->filled += sizeof number;
    if (copy->filled < copy->size)
        return true;
    bool stored = copy->run[RUN_TABLE] == HEAP_COPY_HEAD ? store_head(copy) : store_entries(copy);
    g_clear_pointer(&copy->entries, g_free);
    copy->filled = copy->fields = 0;
    return stored;
}

bool state_copy_add(struct state_copy *copy, struct cursor bytes)
{
    for (const uint8_t *at = bytes.at; copy->shift < 64 && at < bytes.end; at++) {
        copy->number |= (uint64_t)(*at & 0x7f) << copy->shift;
        copy->shift += 7;
        if (*at & 0x80)
            continue;
        copy->shift = take_number(copy, copy->number) ? 0 : 64;
        copy->number = 0;
    }
    return copy->shift < 64;
}
