#include "machine/smaps.h"

#include <errno.h>

#include "base/error.h"
#include "machine/process.h"
#include "machine/remote/process.h"
#include "probe/maps_line.h"
#include "profile/metric.h"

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

struct parser {
    GArray *mappings;
    size_t line_number;
    unsigned counters_seen; /* of the last mapping: a bit for each row of the table */
};

static int64_t *counter_in(struct mapping *mapping, size_t row)
{
    return G_STRUCT_MEMBER_P(mapping, counter_table[row].offset);
}

static char *replaced(const char *text, const char *old, const char *new)
{
    GString *copy = g_string_new(text);
    g_string_replace(copy, old, new, 0);
    return g_string_free(copy, FALSE);
}

static void set_name(struct mapping *mapping, struct span text)
{
    mapping->name = g_strndup(text.at, span_length(text));
    if (maps_name_unescape(mapping->name))
        mapping->flags |= MAPPING_DELETED;
}

static void forget_counters(struct mapping *mapping)
{
    for (size_t row = 0; row < G_N_ELEMENTS(counter_table); row++)
        *counter_in(mapping, row) = METRIC_UNKNOWN;
}

static bool parse_heading(struct parser *parser, struct span line)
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
    set_name(&mapping, heading.name);
    forget_counters(&mapping);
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

static gboolean parse_counter(struct parser *parser, struct mapping *mapping, size_t row,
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
    parser->counters_seen |= 1U << row;
    *counter = *counter == METRIC_UNKNOWN ? bytes : metric_add(*counter, bytes);
    return TRUE;
}

static gboolean parse_line(struct parser *parser, struct span line, GError **error)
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

static gboolean parse_lines(struct parser *parser, struct span text, GError **error)
{
    for (struct span line; span_take_line(&text, &line);)
        if (!parse_line(parser, line, error))
            return FALSE;
    return TRUE;
}

GArray *smaps_parse(const char *text, size_t size, GError **error)
{
    g_autoptr(GArray) mappings = mappings_new();
    struct parser parser = {.mappings = mappings};
    if (!parse_lines(&parser, (struct span){text, text + size}, error))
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

struct stream_parser {
    struct parser parser;
    GError **error;
    bool has_failed;
};

static bool visit_line(void *context, struct span line)
{
    struct stream_parser *stream = context;
    stream->has_failed = !parse_line(&stream->parser, line, stream->error);
    return !stream->has_failed;
}

static GArray *fail_to_read(int cause, GError **error)
{
    if ((errno = cause) == ESRCH)
        fail(error, ERROR_FAILED, "the process exited, or started another program");
    else
        fail_errno(error, "cannot read the mappings");
    errno = cause;
    return NULL;
}

/* The smaps of 50,000 mappings is 40 MB, so it is parsed as it comes. */
static GArray *read_here(int process_fd, const char *name, GError **error)
{
    g_autoptr(GArray) mappings = mappings_new();
    struct stream_parser stream = {{.mappings = mappings}, error, false};
    int cause = maps_read_lines(process_fd, name, visit_line, &stream);
    if (stream.has_failed)
        return NULL;
    return cause ? fail_to_read(cause, error) : g_steal_pointer(&mappings);
}

static GArray *read_remote(int process_fd, const char *reading, GError **error)
{
    struct cursor text;
    if (!remote_process_find(process_fd, reading, &text))
        return fail_to_read(errno, error);
    g_autoptr(GArray) mappings = smaps_parse((const char *)text.at, cursor_left(&text), error);
    if (!mappings)
        return NULL;
    uint64_t within_page = machine_facts(process_machine(process_fd))->page_size - 1;
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if ((mapping->start | mapping->end) & within_page)
            return fail_to_read(EPROTO, error);
    }
    return mappings->len ? g_steal_pointer(&mappings) : fail_to_read(ESRCH, error);
}

/* A mapping that grows between two reads is listed again. The later line is the truer one. */
static void remove_overlaps(GArray *mappings)
{
    for (size_t i = mappings->len - 1; i > 0; i--) {
        struct mapping *earlier = &g_array_index(mappings, struct mapping, i - 1);
        uint64_t next_start = earlier[1].start;
        if (earlier->start >= next_start)
            g_array_remove_index(mappings, i - 1);
        else
            earlier->end = MIN(earlier->end, next_start);
    }
}

/* The kernel does not escape a " (deleted)" or a "\012" that is really part of a file's name. */
static char *printed_name(const struct mapping *mapping)
{
    if (mapping->flags & MAPPING_DELETED)
        return g_strconcat(mapping->name, MAPS_DELETED, NULL);
    return strchr(mapping->name, '\n') ? replaced(mapping->name, "\n", MAPS_NEWLINE) : NULL;
}

static void adopt_name(struct mapping *mapping, char *name)
{
    g_free(mapping->name);
    mapping->name = name;
    mapping->flags &= ~MAPPING_DELETED;
}

static void settle_name(int process_fd, struct mapping *mapping)
{
    g_autofree char *name = printed_name(mapping);
    if (name && maps_name_is_literal(process_fd, name, mapping->inode))
        adopt_name(mapping, g_steal_pointer(&name));
}

static void settle_remote_names(int process_fd, GArray *mappings)
{
    struct cursor starts;
    if (!remote_process_find(process_fd, READ_LITERAL_NAMES, &starts))
        return;
    while (cursor_left(&starts)) {
        struct mapping *mapping = (struct mapping *)mappings_find(mappings, cursor_uleb(&starts));
        char *name = mapping ? printed_name(mapping) : NULL;
        if (name)
            adopt_name(mapping, name);
    }
}

void smaps_complete(int process_fd, struct mapping *mapping, const char *name)
{
    set_name(mapping, (struct span){name, name + strlen(name)});
    settle_name(process_fd, mapping);
    forget_counters(mapping);
}

GArray *smaps_read(int process_fd, bool counters, GError **error)
{
    const char *reading = counters ? READ_SMAPS : READ_MAPS;
    PROCESS_FD remote_fd =
        remote_process_with(process_fd, (const char *[]){reading, READ_LITERAL_NAMES, NULL});
    GArray *mappings = process_is_remote(process_fd) ? read_remote(remote_fd, reading, error)
                                                     : read_here(process_fd, reading + 1, error);
    if (!mappings)
        return NULL;
    remove_overlaps(mappings);
    if (process_is_remote(process_fd))
        settle_remote_names(remote_fd, mappings);
    else
        for (size_t i = 0; i < mappings->len; i++)
            settle_name(process_fd, &g_array_index(mappings, struct mapping, i));
    return mappings;
}

bool smaps_read_total(int process_fd, struct mapping *total)
{
    size_t size = 0;
    g_autofree char *text = process_read(process_fd, "smaps_rollup", &size);
    g_autoptr(GArray) mappings = size                       ? smaps_parse(text, size, NULL)
                                 : !text && errno == ENOENT ? smaps_read(process_fd, true, NULL)
                                                            : NULL;
    *total = (struct mapping){0};
    for (size_t i = 0; mappings && i < mappings->len; i++) {
        struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        for (size_t row = 0; row < G_N_ELEMENTS(counter_table) - 1; row++)
            *counter_in(total, row) =
                metric_add(*counter_in(total, row), *counter_in(mapping, row));
    }
    return mappings != NULL;
}
