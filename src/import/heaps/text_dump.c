/*
 * gperftools and Go:  heap profile: 1: 16 [3: 48] @ heapprofile
 *                     1: 16 [3: 48] @ 0x4005d4 0x400610
 * jemalloc:           heap_v2/524288
 *                       t*: 1: 16 [3: 48]
 *                     @ 0x4005d4 0x400610
 *                       t*: 1: 16 [3: 48]
 */
#include "import/heaps/text_dump.h"

#include <math.h>

#include "import/heaps/addresses.h"
#include "import/heaps/heaps.h"
#include "import/heaps/rows.h"
#include "import/heaps/text_maps.h"
#include "import/lines.h"
#include "import/scan.h"

enum {
    LIVE = 1U << FIGURE_LIVE | 1U << FIGURE_LIVE_COUNT,
    CUMULATIVE = 1U << FIGURE_ALLOCATED | 1U << FIGURE_ALLOCATIONS,
};

struct counts {
    uint64_t live_count, live, allocations, allocated;
};

struct reading {
    struct text_dump *dump;
    GArray *addresses;
    struct text_maps *maps; /* NULL before the mappings */
    bool has_header, is_jemalloc, is_go, is_growth, has_stack;
    uint64_t rate;
    uint64_t stated_count, count; /* of live blocks, before weighting */
    bool has_go_names;            /* the last row has */
};

bool import_heap_text_recognise(struct span head)
{
    struct span line;
    return lines_take_filled(&head, &line) &&
           (scan_starts(line, "heap profile:") || scan_starts(line, "heap_v2/"));
}

static bool take_sign(struct span *line, char sign)
{
    span_skip_blanks(line);
    return span_take_byte(line, sign);
}

static bool take_count(struct span *line, uint64_t *count)
{
    span_skip_blanks(line);
    return span_take_number(line, 10, count) && *count <= INT64_MAX;
}

static bool take_counts(struct span *line, struct counts *counts)
{
    return take_count(line, &counts->live_count) && take_sign(line, ':') &&
           take_count(line, &counts->live) && take_sign(line, '[') &&
           take_count(line, &counts->allocations) && take_sign(line, ':') &&
           take_count(line, &counts->allocated) && take_sign(line, ']');
}

static bool read_addresses(struct reading *reading, struct span line)
{
    g_array_set_size(reading->addresses, 0);
    if (!take_sign(&line, '@'))
        return false;
    for (uint64_t address; span_skip_blanks(&line), span_length(line);) {
        scan_take(&line, "0x");
        if (!span_take_number(&line, 16, &address))
            return false;
        if (address)
            g_array_append_val(reading->addresses, address);
    }
    return true;
}

/* A block is sampled with the chance 1 - exp(-size / rate). */
static void weigh(uint64_t rate, uint64_t count, uint64_t bytes, int64_t *weighed_count,
                  int64_t *weighed_bytes)
{
    *weighed_count = (int64_t)count;
    *weighed_bytes = (int64_t)bytes;
    if (rate <= 1 || !count || !bytes)
        return;
    double weight = 1 / (1 - exp(-(double)bytes / (double)count / (double)rate));
    double all = (double)count * weight, size = (double)bytes * weight;
    *weighed_count = all < 0x1p63 ? (int64_t)all : METRIC_UNKNOWN;
    *weighed_bytes = size < 0x1p63 ? (int64_t)size : METRIC_UNKNOWN;
}

static void add_row(struct reading *reading, struct counts counts)
{
    struct heap_row row = {.node = stack_tree_add(reading->dump->stacks, reading->addresses)};
    weigh(reading->rate, counts.live_count, counts.live, &row.figures[FIGURE_LIVE_COUNT],
          &row.figures[FIGURE_LIVE]);
    weigh(reading->rate, counts.allocations, counts.allocated, &row.figures[FIGURE_ALLOCATIONS],
          &row.figures[FIGURE_ALLOCATED]);
    g_array_append_val(reading->dump->rows, row);
    reading->count += counts.live_count;
    reading->has_go_names = false;
}

static const char *read_header(struct reading *reading, struct span line)
{
    struct counts total;
    reading->has_header = true;
    reading->dump->figures = LIVE;
    if ((reading->is_jemalloc = scan_take(&line, "heap_v2/")))
        return take_count(&line, &reading->rate) ? NULL : "a sampling rate";
    if (!scan_take(&line, "heap profile:") || !take_counts(&line, &total) || !take_sign(&line, '@'))
        return "'heap profile: N: BYTES [N: BYTES] @ KIND'";
    span_skip_blanks(&line);
    reading->stated_count = total.live_count;
    reading->is_go = scan_take(&line, "heap/");
    reading->is_growth = scan_starts(line, "growth");
    bool is_sampled =
        reading->is_go || scan_take(&line, "heap_v2/") || scan_take(&line, "heapz_v2/");
    if (is_sampled ? !take_count(&line, &reading->rate)
                   : !reading->is_growth && !span_is(line, "heapprofile"))
        return "the kind heapprofile, heap_v2/RATE, heapz_v2/RATE, heap/RATE or growth";
    /* Go states twice its rate. tcmalloc's samples repeat the live figures in the brackets. */
    reading->rate >>= reading->is_go;
    if (reading->is_growth)
        reading->dump->figures = CUMULATIVE;
    else if (reading->is_go || !is_sampled || total.allocated > total.live)
        reading->dump->figures |= CUMULATIVE;
    return NULL;
}

static const char *read_jemalloc_line(struct reading *reading, struct span line)
{
    struct counts counts;
    uint64_t thread;
    if (*line.at == '@')
        return (reading->has_stack = read_addresses(reading, line)) ? NULL
                                                                    : "hexadecimal addresses";
    bool is_sum = scan_take(&line, "t*");
    if (!is_sum && scan_starts(line, "f:"))
        return NULL;
    if ((!is_sum && !(scan_take(&line, "t") && take_count(&line, &thread))) ||
        !take_sign(&line, ':') || !take_counts(&line, &counts))
        return "'@ ADDRESS...' or 't*: N: BYTES [N: BYTES]'";
    if (is_sum && reading->has_stack)
        add_row(reading, counts);
    else if (is_sum && reading->dump->rows->len)
        return "'@ ADDRESS...'";
    else if (is_sum && counts.allocations)
        reading->dump->figures |= CUMULATIVE;
    reading->has_stack &= !is_sum;
    return NULL;
}

static const char *keep_string(struct reading *reading, const char *at, const char *end)
{
    g_autofree char *text = scan_copy((struct span){at, end});
    struct frames *frames = &reading->dump->scratch->frames;
    return frames_string(frames, frames_intern(frames, text));
}

/*
 * `#  0x4005d3  main.work+0x33  /src/main.go:12`, with the address less 1. These lines leave out
 * the allocator, so the first of them tells where the stack starts.
 */
static void read_go_comment(struct reading *reading, struct span line)
{
    struct given_name name = {0};
    struct span function;
    uint64_t number;
    GArray *rows = reading->dump->rows, *addresses = reading->addresses;
    if (!rows->len || !scan_take(&line, "#\t0x") || !span_take_number(&line, 16, &name.address) ||
        !span_take_word(&line, &function))
        return;
    span_skip_blanks(&line);
    const char *plus = memrchr(function.at, '+', span_length(function));
    const char *colon = memrchr(line.at, ':', span_length(line));
    if (!plus || !colon || !span_take_number(&(struct span){colon + 1, line.end}, 10, &number))
        return;
    name.address++;
    name.function = keep_string(reading, function.at, plus);
    name.file = keep_string(reading, line.at, colon);
    name.line = (uint32_t)number;
    g_array_append_val(reading->dump->names, name);
    if (!reading->has_go_names)
        g_array_set_size(addresses, 0);
    reading->has_go_names = true;
    g_array_append_val(addresses, name.address);
}

static void end_go_names(struct reading *reading)
{
    GArray *rows = reading->dump->rows;
    if (reading->has_go_names)
        g_array_index(rows, struct heap_row, rows->len - 1).node =
            stack_tree_add(reading->dump->stacks, reading->addresses);
    reading->has_go_names = false;
}

static const char *read_line(void *context, struct span line)
{
    struct reading *reading = context;
    struct counts counts;
    span_skip_blanks(&line);
    if (!span_length(line))
        return NULL;
    if (!reading->has_header)
        return read_header(reading, line);
    if (reading->maps)
        return text_maps_read_line(reading->maps, line);
    if (span_is(line, "MAPPED_LIBRARIES:") || span_is(line, "--- Memory map: ---")) {
        reading->maps = text_maps_new(reading->dump->mappings);
        return NULL;
    }
    if (*line.at == '#') {
        read_go_comment(reading, line);
        return NULL;
    }
    if (reading->is_jemalloc)
        return read_jemalloc_line(reading, line);
    end_go_names(reading);
    if (!take_counts(&line, &counts) || !read_addresses(reading, line))
        return "'N: BYTES [N: BYTES] @ ADDRESS...'";
    add_row(reading, counts);
    return NULL;
}

static void add_notes(const struct reading *reading, const struct input *input)
{
    struct recording *notes = reading->dump->scratch;
    if (!reading->maps && (!reading->is_go || reading->count < reading->stated_count))
        recording_add_note(notes, NOTE_INCOMPLETE, NO_IMAGE, "%s ends early, at line %zu",
                           input_name(input), input_line_number(input));
    if (reading->rate > 1)
        recording_add_note(notes, NOTE_ESTIMATED, NO_IMAGE,
                           "the figures are scaled up from samples, about one in %s",
                           unit_format(UNIT_BYTES, (int64_t)reading->rate).text);
    if (reading->is_jemalloc)
        recording_add_note(notes, NOTE_HINT, NO_IMAGE,
                           "jemalloc counts each block as large as its size class");
    if (reading->is_growth)
        recording_add_note(notes, NOTE_HINT, NO_IMAGE,
                           "these are the calls that made tcmalloc ask the kernel for more");
}

struct text_dump *text_dump_read(struct input *input, GError **error)
{
    OWNED(text_dump) dump = g_new(struct text_dump, 1);
    *dump = (struct text_dump){.stacks = stack_tree_new(),
                               .rows = heap_rows_new(),
                               .mappings = mappings_new(),
                               .names = g_array_new(FALSE, FALSE, sizeof(struct given_name)),
                               .scratch = recording_new("")};
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct reading reading = {dump, .addresses = addresses};
    gboolean is_read = lines_read(input, read_line, &reading, dump->scratch, error);
    end_go_names(&reading);
    add_notes(&reading, input);
    g_clear_pointer(&reading.maps, text_maps_free);
    mappings_sort(dump->mappings);
    return is_read && stack_tree_check(dump->stacks, error) ? g_steal_pointer(&dump) : NULL;
}

void text_dump_free(struct text_dump *dump)
{
    stack_tree_free(dump->stacks);
    g_array_unref(dump->rows);
    g_array_unref(dump->mappings);
    g_array_unref(dump->names);
    recording_free(dump->scratch);
    g_free(dump);
}
