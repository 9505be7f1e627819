#include "import/go/old_index.h"

#include "import/go/formats.h"
#include "import/go/old_file.h"
#include "import/go/old_runs.h"

enum {
    WINDOW_SIZE = 4 * OLD_BUFFER_SIZE,
    MOST_PROCESSORS = 1 << 14,
    BATCH_TAG = OLD_BATCH | 1 << OLD_COUNT_SHIFT,
};

/* Some hours. A batch that is further than this from the first is taken for noise. */
#define LONGEST_TRACE (UINT64_C(1) << 40)

struct scan {
    struct old_index *index;
    struct old_tables *tables;
    int fd;
    uint64_t known_types;
    const GArray *runs;
    size_t next_run;

    uint8_t *window;
    uint64_t window_offset;
    struct cursor bytes;
    bool sees_end;

    GHashTable *by_processor;
    GArray *pieces; /* of the batch that is being read; NULL outside one */
    uint64_t piece_offset;
};

static uint64_t position(const struct scan *scan)
{
    return scan->window_offset + (uint64_t)(scan->bytes.at - scan->window);
}

/* Keeps the longest record in view. False at the end of the file. */
static bool look_ahead(struct scan *scan)
{
    if (!scan->sees_end && cursor_left(&scan->bytes) < OLD_BUFFER_SIZE + OLD_SLACK) {
        scan->window_offset = position(scan);
        scan->bytes = old_file_read(scan->fd, scan->window_offset, WINDOW_SIZE, scan->window);
        scan->sees_end = cursor_left(&scan->bytes) < WINDOW_SIZE;
    }
    return cursor_left(&scan->bytes) > 0;
}

static void end_piece(struct scan *scan)
{
    struct old_piece piece = {scan->piece_offset, (uint32_t)(position(scan) - scan->piece_offset)};
    if (scan->pieces && piece.size)
        g_array_append_val(scan->pieces, piece);
    scan->piece_offset = position(scan);
}

static void skip_plain(struct scan *scan)
{
    size_t room = MIN(cursor_left(&scan->bytes), OLD_BUFFER_SIZE);
    for (; scan->next_run < scan->runs->len; scan->next_run++) {
        struct old_run run = g_array_index(scan->runs, struct old_run, scan->next_run);
        if (run.offset > position(scan))
            break;
        if (run.offset == position(scan) && run.size <= room) {
            scan->bytes.at += run.size;
            return;
        }
    }
    scan->bytes.at = old_runs_skip(scan->bytes.at, scan->bytes.at + room, scan->tables->version);
}

static uint64_t batch_ticks(const struct scan *scan, const struct old_record *batch)
{
    return batch->numbers[scan->tables->version == OLD_FIRST_VERSION ? 2 : 1];
}

/* Events that happen on no processor are in the batches of number -1. */
static bool is_believable(const struct scan *scan, const struct old_record *batch)
{
    uint64_t distance = batch_ticks(scan, batch) - scan->index->first_ticks;
    return batch->numbers[0] + 1 <= MOST_PROCESSORS &&
           (!scan->index->processors->len || distance + LONGEST_TRACE < 2 * LONGEST_TRACE);
}

static bool begin_batch(struct scan *scan, const struct old_record *batch)
{
    if (batch->numbers[0] + 1 > MOST_PROCESSORS)
        return false;
    end_piece(scan);
    struct old_index *index = scan->index;
    if (!index->processors->len || batch_ticks(scan, batch) < index->first_ticks)
        index->first_ticks = batch_ticks(scan, batch);
    void *processor = GSIZE_TO_POINTER(batch->numbers[0]);
    scan->pieces = g_hash_table_lookup(scan->by_processor, processor);
    if (!scan->pieces) {
        scan->pieces = g_array_new(FALSE, FALSE, sizeof(struct old_piece));
        g_ptr_array_add(index->processors, scan->pieces);
        g_hash_table_insert(scan->by_processor, processor, scan->pieces);
    }
    return true;
}

static bool take_record(struct scan *scan, const struct old_record *record)
{
    const uint64_t *numbers = record->numbers;
    switch (record->type) {
    case OLD_BATCH:
        return begin_batch(scan, record);
    case OLD_FREQUENCY:
        scan->index->frequency = numbers[0];
        return numbers[0] > 0;
    case OLD_STACK:
        return old_tables_add_stack(scan->tables, record);
    case OLD_STRING:
        old_tables_add_string(scan->tables, record);
        return true;
    case OLD_CPU_SAMPLE:
        g_array_append_vals(scan->index->samples,
                            &(struct old_sample){numbers[1], numbers[3], numbers[4]}, 1);
        return true;
    default:
        return scan->pieces || record->type == OLD_TIMER_GOROUTINE;
    }
}

static bool is_at_batch(const struct scan *scan)
{
    struct cursor bytes = scan->bytes;
    struct old_record record;
    return *bytes.at == BATCH_TAG && old_record_read(&bytes, scan->tables->version, &record) &&
           is_believable(scan, &record);
}

static void skip_damage(struct scan *scan, const char *cause)
{
    go_damage(scan->tables->accounting, position(scan), cause);
    end_piece(scan);
    scan->pieces = NULL;
    do
        scan->bytes.at++;
    while (look_ahead(scan) && !is_at_batch(scan));
}

static void scan_record(struct scan *scan)
{
    struct cursor bytes =
        cursor_over(scan->bytes.at, MIN(cursor_left(&scan->bytes), OLD_BUFFER_SIZE));
    bool is_last = scan->sees_end && bytes.end == scan->bytes.end;
    struct old_record record;
    bool is_whole = old_record_read(&bytes, scan->tables->version, &record);
    if (!(scan->known_types & OLD_BIT(record.type)))
        skip_damage(scan, "has an event of an unknown type");
    else if (!is_whole && is_last)
        skip_damage(scan, "is cut short");
    else if (!is_whole || !take_record(scan, &record))
        skip_damage(scan, "has a malformed event");
    else
        scan->bytes.at = bytes.at;
}

static void scan_file(struct scan *scan)
{
    while (look_ahead(scan)) {
        if (position(scan) - scan->piece_offset >= OLD_BUFFER_SIZE)
            end_piece(scan);
        if (scan->pieces)
            skip_plain(scan);
        if (look_ahead(scan))
            scan_record(scan);
    }
    end_piece(scan);
}

static int compare_samples(const void *left, const void *right)
{
    const struct old_sample *a = left, *b = right;
    return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

void old_index_build(struct old_index *index, int fd, uint64_t file_size, struct old_tables *tables)
{
    *index = (struct old_index){.processors =
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                                .samples = g_array_new(FALSE, FALSE, sizeof(struct old_sample))};
    g_autofree uint8_t *window = g_malloc(WINDOW_SIZE + OLD_SLACK);
    g_autoptr(GHashTable) by_processor = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) runs = old_runs_find(fd, file_size, tables->version);
    struct scan scan = {.index = index,
                        .tables = tables,
                        .fd = fd,
                        .known_types = old_known_types(tables->version),
                        .runs = runs,
                        .window = window,
                        .window_offset = GO_HEADER_SIZE,
                        .bytes = cursor_over(window, 0),
                        .by_processor = by_processor,
                        .piece_offset = GO_HEADER_SIZE};
    scan_file(&scan);
    g_array_sort(index->samples, compare_samples);
}

void old_index_clear(struct old_index *index)
{
    g_ptr_array_unref(index->processors);
    g_array_unref(index->samples);
}
