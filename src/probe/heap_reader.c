#include "probe/heap_reader.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    if (pread(fd, buffer, size, (off_t)offset) != (ssize_t)size)
        memset(buffer, 0, size);
}

#define READ_FIELD(fd, into, field)                                                                \
    read_at(fd, into, sizeof *(into), offsetof(struct heap_state, field))

struct heap_summary heap_read_summary(int state_fd)
{
    struct heap_summary summary;
    READ_FIELD(state_fd, &summary.peak, level.peak);
    READ_FIELD(state_fd, &summary.lost_calls, lost_calls);
    READ_FIELD(state_fd, &summary.lost_errno, lost_errno);
    READ_FIELD(state_fd, &summary.gate, gate);
    READ_FIELD(state_fd, &summary.inherited_break, inherited_break);
    READ_FIELD(state_fd, &summary.sample_bytes, sample_bytes);
    READ_FIELD(state_fd, &summary.pool_peak, pool_peak);
    READ_FIELD(state_fd, &summary.marks_dropped, marks_dropped);
    return summary;
}

uint32_t heap_read_count(int state_fd, enum heap_table table)
{
    uint32_t last;
    READ_FIELD(state_fd, &last, last[table]);
    uint64_t size = heap_entry_sizes[table], room = HEAP_SEGMENT;
    struct stat status;
    if (last * size >= room && fstat(state_fd, &status) == 0)
        room += (uint64_t)status.st_blocks * 512;
    if (room > (uint64_t)HEAP_SEGMENT * HEAP_MOST_SEGMENTS)
        room = (uint64_t)HEAP_SEGMENT * HEAP_MOST_SEGMENTS;
    return last < room / size ? last + 1 : room / size;
}

uint64_t heap_entry_offset(int state_fd, enum heap_table table, uint32_t index)
{
    uint64_t offset = (uint64_t)index * heap_entry_sizes[table];
    heap_place segment = 0;
    if (offset / HEAP_SEGMENT < HEAP_MOST_SEGMENTS)
        READ_FIELD(state_fd, &segment, segments[offset / HEAP_SEGMENT][table]);
    return segment ? (uint64_t)segment * HEAP_LINE + offset % HEAP_SEGMENT : 0;
}

/* They must be in one segment. */
static void read_entries(int state_fd, enum heap_table table, uint32_t first, size_t count,
                         void *entries)
{
    uint64_t offset = heap_entry_offset(state_fd, table, first);
    if (offset)
        read_at(state_fd, entries, count * heap_entry_sizes[table], offset);
    else
        memset(entries, 0, count * heap_entry_sizes[table]);
}

struct heap_name heap_read_name(int state_fd, uint32_t index)
{
    struct heap_name name;
    read_entries(state_fd, HEAP_NAMES, index, 1, &name);
    name.text[sizeof name.text - 1] = '\0';
    return name;
}

void heap_read_table(int state_fd, enum heap_table table, uint32_t count, void *entries)
{
    size_t size = heap_entry_sizes[table], most = HEAP_SEGMENT / size;
    for (size_t first = 0; first < count; first += most)
        read_entries(state_fd, table, first, count - first < most ? count - first : most,
                     (char *)entries + first * size);
}

void heap_scan_start(struct heap_scan *scan, int state_fd, enum heap_table table, uint32_t first,
                     uint32_t end)
{
    scan->state_fd = state_fd;
    scan->table = table;
    scan->first = first;
    scan->count = 0;
    scan->end = end;
}

const void *heap_scan_next(struct heap_scan *scan)
{
    scan->first += scan->count;
    if (scan->first >= scan->end)
        return NULL;
    size_t size = heap_entry_sizes[scan->table], most = sizeof scan->entries / size;
    /* A batch ends at a multiple of its size, so it never crosses the end of a segment. */
    scan->count = most - scan->first % most;
    if (scan->count > scan->end - scan->first)
        scan->count = scan->end - scan->first;
    read_entries(scan->state_fd, scan->table, scan->first, scan->count, scan->entries);
    return scan->entries;
}
