#include "target/agent/heap_state.h"

#include <unistd.h>

#include "probe/heap_reader.h"

/* Each refers only to those before it. */
static const enum heap_table order[] = {
    HEAP_MODULES, HEAP_NAMES,  HEAP_LOCATIONS, HEAP_NODES,  HEAP_SITES,
    HEAP_THREADS, HEAP_RANGES, HEAP_SAMPLES,   HEAP_MARKED, HEAP_MARKS,
};
#define TABLES (sizeof order / sizeof *order)

static void add_run(struct stream *stream, unsigned table, uint32_t first, uint32_t count,
                    const void *entries, size_t entry_size)
{
    stream_add_number(stream, table);
    stream_add_number(stream, first);
    stream_add_number(stream, count);
    for (struct cursor words = cursor_over(entries, count * entry_size); cursor_left(&words);)
        stream_add_number(stream, cursor_unsigned(&words, sizeof(uint64_t)));
}

/* A node is counted before it is written, and a module gets its token later. */
static bool is_settled(enum heap_table table, const void *entries, uint32_t index)
{
    if (table == HEAP_NODES)
        return ((const struct heap_node *)entries)[index].key;
    if (table == HEAP_MODULES)
        return ((const struct heap_module *)entries)[index].token;
    return table == HEAP_LOCATIONS || table == HEAP_NAMES;
}

static void add_table(struct stream *stream, int state_fd, enum heap_table table, uint32_t count,
                      uint32_t *settled)
{
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, table, *settled + 1, count);
    for (const void *entries; (entries = heap_scan_next(&scan));) {
        add_run(stream, table, scan.first, scan.count, entries, heap_entry_sizes[table]);
        for (uint32_t i = 0; i < scan.count && *settled + 1 == scan.first + i; i++)
            *settled += is_settled(table, entries, i);
    }
}

void heap_state_send(struct stream *stream, int state_fd, unsigned tables, struct heap_sent *sent)
{
    uint32_t counts[TABLES];
    for (size_t i = TABLES; i-- > 0;)
        counts[i] = tables >> order[i] & 1 ? heap_read_count(state_fd, order[i]) : 0;
    char head[HEAP_COPY_HEAD_SIZE];
    if (pread(state_fd, head, sizeof head, 0) == sizeof head)
        add_run(stream, HEAP_COPY_HEAD, 0, 1, head, sizeof head);
    for (size_t i = 0; i < TABLES; i++)
        add_table(stream, state_fd, order[i], counts[i], &sent->settled[order[i]]);
}
