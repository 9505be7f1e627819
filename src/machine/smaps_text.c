#include "machine/smaps_text.h"

#include "base/error.h"
#include "probe/maps_line.h"
#include "profile/metric.h"

/* Of all counters together. It is more than any address space, and so no later sum overflows. */
#define MOST_BYTES (INT64_C(1) << 60)

#define COUNTER(text, member) {text, sizeof(text) - 1, offsetof(struct mapping, member)},

static const struct counter {
    const char *name;
    size_t length, offset;
} counter_table[] = {SMAPS_COUNTERS(COUNTER)};

static const struct {
    char letters[2];
    enum mapping_flag flag;
} flag_table[] = {
    {{'h', 't'}, MAPPING_HUGETLB},     {{'p', 'f'}, MAPPING_DEVICE},
    {{'i', 'o'}, MAPPING_DEVICE},      {{'n', 'r'}, MAPPING_NO_RESERVE},
    {{'g', 'd'}, MAPPING_GROWS_DOWN},  {{'d', 'c'}, MAPPING_NOT_FORKED},
    {{'w', 'f'}, MAPPING_NOT_FORKED},  {{'u', 'm'}, MAPPING_USER_FAULTS},
    {{'u', 'w'}, MAPPING_USER_FAULTS}, {{'u', 'i'}, MAPPING_USER_FAULTS},
};

static int64_t *counter_in(struct mapping *mapping, size_t row)
{
    return G_STRUCT_MEMBER_P(mapping, counter_table[row].offset);
}

void smaps_start_mapping(struct mapping *mapping, struct span name)
{
    mapping->name = g_strndup(name.at, span_length(name));
    if (maps_name_unescape(mapping->name))
        mapping->flags |= MAPPING_DELETED;
    for (size_t row = 0; row < G_N_ELEMENTS(counter_table); row++)
        *counter_in(mapping, row) = METRIC_UNKNOWN;
}

void smaps_add_counters(struct mapping *total, struct mapping *mapping)
{
    /* The last two rows are one counter. */
    for (size_t row = 0; row < G_N_ELEMENTS(counter_table) - 1; row++)
        *counter_in(total, row) = metric_add(*counter_in(total, row), *counter_in(mapping, row));
}

static bool parse_heading(struct smaps_parser *parser, struct span line)
{
    struct maps_line heading;
    if (!maps_line_parse(line, &heading))
        return false;
    struct mapping mapping = {.start = heading.start,
                              .end = heading.end,
                              .offset = heading.offset,
                              .device = heading.device,
                              .inode = heading.inode,
                              .protection = g_strdup(heading.protection)};
    smaps_start_mapping(&mapping, heading.name);
    g_array_append_val(parser->mappings, mapping);
    parser->counters_seen = 0;
    return true;
}

static void parse_flags(struct mapping *mapping, struct span value)
{
    for (struct span word; span_take_word(&value, &word);)
        for (size_t i = 0; span_length(word) == 2 && i < G_N_ELEMENTS(flag_table); i++)
            if (memcmp(word.at, flag_table[i].letters, 2) == 0)
                mapping->flags |= flag_table[i].flag;
}

static gboolean parse_counter(struct smaps_parser *parser, struct mapping *mapping, size_t row,
                              struct span value, GError **error)
{
    int64_t bytes, *counter = counter_in(mapping, row);
    bool is_size;
    if (!span_read_amount(value, &bytes, &is_size) || !is_size)
        return fail(error, ERROR_FAILED, "line %zu: %s is not a whole number of kB",
                    parser->line_number, counter_table[row].name);
    if (parser->counters_seen & 1U << row)
        return fail(error, ERROR_FAILED, "line %zu: a second %s for one mapping",
                    parser->line_number, counter_table[row].name);
    if (bytes > MOST_BYTES - parser->total)
        return fail(error, ERROR_FAILED, "line %zu: %s brings the sizes to more than 1 EiB",
                    parser->line_number, counter_table[row].name);
    parser->total += bytes;
    parser->counters_seen |= 1U << row;
    *counter = *counter == METRIC_UNKNOWN ? bytes : *counter + bytes;
    return TRUE;
}

gboolean smaps_parse_line(struct smaps_parser *parser, struct span line, GError **error)
{
    GArray *mappings = parser->mappings;
    struct span name;
    parser->line_number++;
    span_skip_blanks(&line);
    if (!mappings->len || !span_take_field_name(&line, &name))
        return line.at == line.end || parse_heading(parser, line) ||
               fail(error, ERROR_FAILED, "line %zu: neither a mapping nor a field of one",
                    parser->line_number);
    struct mapping *mapping = &g_array_index(mappings, struct mapping, mappings->len - 1);
    for (size_t row = 0; row < G_N_ELEMENTS(counter_table); row++)
        if (span_length(name) == counter_table[row].length &&
            memcmp(name.at, counter_table[row].name, span_length(name)) == 0)
            return parse_counter(parser, mapping, row, line, error);
    if (span_is(name, "VmFlags"))
        parse_flags(mapping, line);
    return TRUE;
}

GArray *smaps_parse(const char *text, size_t size, GError **error)
{
    g_autoptr(GArray) mappings = mappings_new();
    struct smaps_parser parser = {.mappings = mappings};
    for (struct span rest = {text, text + size}, line; span_take_line(&rest, &line);)
        if (!smaps_parse_line(&parser, line, error))
            return NULL;
    mappings_sort(mappings);
    return g_steal_pointer(&mappings);
}

bool smaps_begins(const char *text, size_t size)
{
    struct span rest = {text, text + size}, line;
    struct maps_line heading;
    if (!span_take_line(&rest, &line))
        return false;
    span_skip_blanks(&line);
    return maps_line_parse(line, &heading);
}
