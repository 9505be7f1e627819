#include "import/folded.h"

#include <math.h>

#include "base/error.h"
#include "base/suggest.h"
#include "import/lines.h"
#include "import/scan.h"
#include "import/stack_tree.h"

static const struct folded_unit {
    const char *name;
    struct metric metric;
    int64_t scale;
} units[] = {
    {"count", {"samples", UNIT_COUNT, MERGE_SUM, ""}, 1},
    {"bytes", {"bytes", UNIT_BYTES, MERGE_SUM, ""}, 1},
    {"ns", {"time", UNIT_NANOSECONDS, MERGE_SUM, ""}, 1},
    {"us", {"time", UNIT_NANOSECONDS, MERGE_SUM, ""}, 1000},
    {"ms", {"time", UNIT_NANOSECONDS, MERGE_SUM, ""}, 1000000},
    {"s", {"time", UNIT_NANOSECONDS, MERGE_SUM, ""}, 1000000000},
};

const char *import_folded_unit_name(size_t index)
{
    return index < G_N_ELEMENTS(units) ? units[index].name : NULL;
}

struct reading {
    struct frames *frames;
    struct stack_tree *stacks;
    GArray *frame_of_string, *values; /* the latter by node */
    GString *name;
    int64_t scale;
    bool has_single_value; /* some line does not end in two numbers */
    bool is_rounded;
};

/* Takes the last word, if it is a number and something comes before it. */
static bool take_value(struct span *line, struct span *value)
{
    const char *at = line->end;
    while (at > line->at && (g_ascii_isdigit(at[-1]) || at[-1] == '.' || at[-1] == '-'))
        at--;
    if (at == line->end || !g_ascii_isdigit(line->end[-1]) || at == line->at ||
        !g_ascii_isspace(at[-1]))
        return false;
    *value = (struct span){at, line->end};
    line->end = at;
    scan_trim_end(line);
    return true;
}

/* Most lines have to fit, so that a damaged one is named; without any `;`, all but a cut one. */
bool import_folded_recognise(struct span head)
{
    size_t fitting = 0, others = 0;
    bool has_calls = false;
    if (memchr(head.at, 0, span_length(head)))
        return false;
    for (struct span line, value; lines_take_filled(&head, &line);) {
        bool has_value = take_value(&line, &value), is_last = !span_length(head);
        bool is_call = memchr(line.at, ';', span_length(line));
        bool is_long = is_last && is_call && span_length(line) > 4096;
        fitting += has_value || is_long;
        others += !has_value && *line.at != '#' && !is_last;
        has_calls |= has_value && is_call;
    }
    return fitting && (has_calls ? fitting >= others : !others);
}

static bool read_value(struct reading *reading, struct span text, int64_t *value)
{
    bool is_negative = scan_take(&text, "-");
    uint64_t whole;
    double fraction = 0, weight = (double)reading->scale;
    if (!span_take_number(&text, 10, &whole))
        return false;
    for (scan_take(&text, "."); span_length(text) && g_ascii_isdigit(*text.at); text.at++)
        fraction += (*text.at - '0') * (weight /= 10);
    reading->is_rounded |= reading->scale == 1 && fraction > 0;
    if (span_length(text) || __builtin_mul_overflow(whole, reading->scale, value) ||
        __builtin_add_overflow(*value, llround(fraction), value))
        return false;
    *value = is_negative ? -*value : *value;
    return true;
}

/* Undoes text_append_folded. */
static void unescape(GString *name)
{
    char *to = name->str;
    for (const char *from = to; *from; to++) {
        bool is_escape = from[0] == '\\' && from[1] == 'x' && g_ascii_isxdigit(from[2]) &&
                         g_ascii_isxdigit(from[3]);
        int byte =
            is_escape ? g_ascii_xdigit_value(from[2]) * 16 + g_ascii_xdigit_value(from[3]) : 0;
        is_escape = byte == ';' || (byte && g_ascii_iscntrl(byte));
        *to = (char)(is_escape ? byte : *from);
        from += is_escape ? 4 : 1;
    }
    *to = 0;
}

static uint32_t find_frame(struct reading *reading, struct span text)
{
    GString *name = g_string_truncate(reading->name, 0);
    g_string_append_len(name, text.at, (gssize)span_length(text));
    if (strchr(name->str, '\\'))
        unescape(name);
    uint32_t string = frames_intern(reading->frames, *name->str ? name->str : "[unknown]");
    if (string >= reading->frame_of_string->len)
        g_array_set_size(reading->frame_of_string, string + 1);
    uint32_t *frame = &g_array_index(reading->frame_of_string, uint32_t, string);
    return *frame = *frame ?: frames_add(reading->frames, (struct frame){.name = string});
}

static const char *read_line(void *context, struct span line)
{
    struct reading *reading = context;
    struct span text;
    int64_t value;
    if (scan_starts(line, "# ") || span_is(line, "#"))
        return NULL;
    if (!take_value(&line, &text) || !read_value(reading, text, &value))
        return "a stack, a space and a number below 2^63";
    reading->has_single_value |= !take_value(&(struct span){line.at, line.end}, &text);
    span_skip_blanks(&line);
    uint32_t node = 0;
    while (span_length(line)) {
        const char *end = memchr(line.at, ';', span_length(line)) ?: line.end;
        uint32_t frame = find_frame(reading, (struct span){line.at, end});
        node = stack_tree_child(reading->stacks, node, frame);
        line.at = end + (end < line.end);
    }
    g_array_set_size(reading->values, reading->stacks->nodes->len);
    int64_t *sum = &g_array_index(reading->values, int64_t, node);
    *sum = metric_add(*sum, value);
    return NULL;
}

static void add_profile(struct recording *recording, const struct reading *reading,
                        const struct metric *metric)
{
    uint32_t tree;
    g_autofree uint32_t *leaves = stack_tree_store(reading->stacks, TRIM_NOTHING, recording, &tree);
    struct column_writer nodes = {0}, values = {0};
    int64_t previous = 0;
    for (size_t i = 0; i < reading->values->len; i++) {
        if (!g_array_index(reading->values, int64_t, i))
            continue;
        column_writer_add(&nodes, leaves[i] - previous);
        column_writer_add(&values, g_array_index(reading->values, int64_t, i));
        previous = leaves[i];
    }
    struct profile profile = profile_make(
        "stacks", NO_IMAGE, recording_add_snapshot(recording, (struct snapshot){0}), tree);
    profile.nodes = column_writer_finish(&nodes);
    profile_add_metric(&profile, metric, column_writer_finish(&values));
    recording_add_profile(recording, profile);
}

static const struct folded_unit *find_unit(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (!name || g_ascii_strcasecmp(units[i].name, name) == 0)
            return &units[i];
        g_ptr_array_add(names, (void *)units[i].name);
    }
    fail_unknown(error, "unit", name, names);
    return NULL;
}

struct recording *import_folded(struct input *input, const struct import_options *options,
                                GError **error)
{
    const struct folded_unit *unit = find_unit(options->unit, error);
    if (!unit)
        return NULL;
    OWNED(recording) recording = recording_new("folded");
    OWNED(stack_tree) stacks = stack_tree_new();
    g_autoptr(GArray) frames = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_autoptr(GArray) values = g_array_new(FALSE, TRUE, sizeof(int64_t));
    g_autoptr(GString) name = g_string_new(NULL);
    struct reading reading = {&recording->frames,  stacks, frames, values, name,
                              .scale = unit->scale};
    recording->start_time = 0;
    if (!lines_read(input, read_line, &reading, recording, error) ||
        !stack_tree_check(stacks, error))
        return NULL;
    if (!reading.has_single_value && input_line_number(input) > 1) {
        fail(error, ERROR_FAILED,
             "each line has two values, as in a difference: give the two profiles, one as --base");
        return NULL;
    }
    if (reading.is_rounded)
        recording_add_note(recording, NOTE_ESTIMATED, NO_IMAGE,
                           "values are rounded to whole numbers; --unit says if they are times");
    add_profile(recording, &reading, &unit->metric);
    return g_steal_pointer(&recording);
}
