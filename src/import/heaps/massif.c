/*
 * A snapshot's tree starts at the allocator, and goes outwards:
 *
 *   n1: 4096 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 *    n1: 4096 0x109279: work (app.c:17)
 *     n0: 4096 0x1090B3: main (in /bin/app)
 */
#include "base/clock.h"
#include "base/error.h"
#include "import/heaps/heaps.h"
#include "import/heaps/massif_frames.h"
#include "import/heaps/massif_series.h"
#include "import/heaps/rows.h"
#include "import/lines.h"
#include "import/scan.h"
#include "profile/imported.h"

enum {
    DEEPEST = 1000, /* massif's own limit is 200 */
    MOST_SNAPSHOTS = 100 * 1000,
};

/* A node whose children are still to come. */
struct open_node {
    uint64_t children, bytes; /* that are left */
    uint32_t frame;
};

struct reading {
    struct recording *recording;
    struct massif_frames *frames;
    struct stack_tree *stacks;
    GArray *snapshots;
    struct massif_snapshot next; /* joins them when it is whole */
    bool is_in_snapshot, has_total, counts_milliseconds;
    size_t depth;
    struct open_node path[DEEPEST];
};

bool import_massif_recognise(struct span head)
{
    struct span line;
    return scan_find(head, "cmd:") && lines_take_filled(&head, &line) && scan_starts(line, "desc:");
}

static void end_snapshot(struct reading *reading)
{
    g_array_append_val(reading->snapshots, reading->next);
    reading->next = (struct massif_snapshot){0};
    reading->is_in_snapshot = reading->has_total = false;
}

static void close_node(struct reading *reading)
{
    uint64_t bytes = reading->path[--reading->depth].bytes;
    struct heap_row row = {.figures[FIGURE_LIVE] = (int64_t)bytes};
    for (size_t i = reading->depth; bytes && i; i--)
        row.node = stack_tree_child(reading->stacks, row.node, reading->path[i].frame);
    if (bytes)
        g_array_append_val(reading->next.rows, row);
    if (!reading->depth)
        end_snapshot(reading);
}

static const char *read_node(struct reading *reading, struct span line)
{
    struct open_node node = {0};
    if (!scan_take(&line, "n") || !span_take_number(&line, 10, &node.children) ||
        !scan_take(&line, ": ") || !span_take_number(&line, 10, &node.bytes) ||
        node.bytes > INT64_MAX || !scan_take(&line, " "))
        return "a node like 'n0: 4096 0x109279: work (app.c:17)'";
    if (reading->depth == DEEPEST)
        return "a tree of at most 1,000 levels";
    if (reading->depth) {
        struct open_node *parent = &reading->path[reading->depth - 1];
        if (node.bytes > parent->bytes)
            return "no more bytes than the node's parent has left";
        parent->bytes -= node.bytes;
        parent->children--;
        node.frame = massif_frames_find(reading->frames, line);
    }
    reading->path[reading->depth++] = node;
    while (reading->depth && !reading->path[reading->depth - 1].children)
        close_node(reading);
    return NULL;
}

static const char *begin_tree(struct reading *reading, struct span kind)
{
    if (!reading->has_total)
        return "mem_heap_B before heap_tree";
    reading->next.is_peak = span_is(kind, "peak");
    if (span_is(kind, "empty"))
        end_snapshot(reading);
    else if (reading->next.is_peak || span_is(kind, "detailed"))
        reading->next.rows = heap_rows_new();
    else
        return "the heap_tree empty, detailed or peak";
    return NULL;
}

static const char *read_field(struct reading *reading, struct span line)
{
    struct massif_snapshot *next = &reading->next;
    const char *sign = memchr(line.at, '=', span_length(line));
    if (!sign)
        return "NAME=VALUE";
    struct span name = {line.at, sign}, value = {sign + 1, line.end};
    if (reading->is_in_snapshot == span_is(name, "snapshot"))
        return reading->is_in_snapshot ? "heap_tree before the next snapshot" : "snapshot=N";
    if (span_is(name, "heap_tree"))
        return begin_tree(reading, value);
    uint64_t number;
    if (!span_take_number(&value, 10, &number) || span_length(value) || number > INT64_MAX)
        return "a number below 2^63";
    if (reading->snapshots->len == MOST_SNAPSHOTS)
        return "at most 100,000 snapshots";
    reading->is_in_snapshot = true;
    if (span_is(name, "snapshot"))
        next->number = number;
    if (span_is(name, "mem_heap_B")) {
        next->total = (int64_t)number;
        reading->has_total = true;
    }
    if (span_is(name, "time") && reading->counts_milliseconds &&
        __builtin_mul_overflow(number, MILLISECOND, &next->time))
        return "a shorter time";
    return NULL;
}

static const char *read_line(void *context, struct span line)
{
    struct reading *reading = context;
    span_skip_blanks(&line);
    if (scan_starts(line, "#"))
        return NULL;
    if (reading->next.rows)
        return read_node(reading, line);
    if (scan_take(&line, "desc:")) {
        if (scan_find(line, "--pages-as-heap=yes"))
            recording_add_note(reading->recording, NOTE_HINT, NO_IMAGE,
                               "with --pages-as-heap, the heap is all that the process mapped");
    } else if (scan_take(&line, "time_unit:")) {
        reading->counts_milliseconds = scan_find(line, "ms");
    } else if (!scan_starts(line, "cmd:")) {
        return read_field(reading, line);
    }
    return NULL;
}

static void clear_snapshot(void *snapshot)
{
    g_clear_pointer(&((struct massif_snapshot *)snapshot)->rows, g_array_unref);
}

struct recording *import_massif(struct input *input, const struct import_options *options,
                                GError **error)
{
    OWNED(recording) recording = heap_recording_new(DUMP_RECORDER);
    OWNED(massif_frames) frames = massif_frames_new(recording, options);
    OWNED(stack_tree) stacks = stack_tree_new();
    g_autoptr(GArray) snapshots = g_array_new(FALSE, FALSE, sizeof(struct massif_snapshot));
    g_array_set_clear_func(snapshots, clear_snapshot);
    struct reading reading = {recording, frames, stacks, .snapshots = snapshots};
    gboolean is_read = lines_read(input, read_line, &reading, recording, error);
    clear_snapshot(&reading.next);
    if (!is_read || !stack_tree_check(stacks, error))
        return NULL;
    if (!snapshots->len) {
        fail(error, ERROR_FAILED, "it ends at line %zu, before any snapshot is whole",
             input_line_number(input));
        return NULL;
    }
    if (reading.is_in_snapshot)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the last snapshot is cut short at line %zu, and left out",
                           input_line_number(input));
    massif_series_store(snapshots, stacks, recording);
    return g_steal_pointer(&recording);
}
