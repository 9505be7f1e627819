#include "machine/smaps.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "machine/fields.h"
#include "profile/metric.h"

#define DELETED " (deleted)"
#define ESCAPED_NEWLINE "\\012"

enum {
    READ_SIZE = 16384
};

#define COUNTER(text, member)                                                                      \
    {                                                                                              \
        text, sizeof(text) - 1, offsetof(struct mapping, member)                                   \
    }

static const struct counter {
    const char *name;
    size_t length, offset;
} counter_table[] = {
    COUNTER("Rss", rss),
    COUNTER("Pss", pss),
    COUNTER("Shared_Clean", shared_clean),
    COUNTER("Shared_Dirty", shared_dirty),
    COUNTER("Private_Clean", private_clean),
    COUNTER("Private_Dirty", private_dirty),
    COUNTER("Anonymous", anonymous),
    COUNTER("Swap", swap),
    COUNTER("SwapPss", swap_pss),
    COUNTER("Private_Hugetlb", hugetlb),
    /* Last, since it is the only one that shares its member. */
    COUNTER("Shared_Hugetlb", hugetlb),
};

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

static bool take_spaced_number(struct span *line, unsigned base, uint64_t *number)
{
    const char *before = line->at;
    span_skip_blanks(line);
    return line->at > before && span_take_number(line, base, number);
}

static bool is_protection(struct span word)
{
    return span_length(word) == 4 && strspn(word.at, "rwxsp-") >= 4;
}

/* 7f2c4e626000-7f2c4e77b000 r-xp 00026000 fe:00 3411    /usr/lib/x86_64-linux-gnu/libc.so.6 */
static bool take_heading(struct span *line, struct mapping *mapping, struct span *protection)
{
    uint64_t major, minor;
    if (!span_take_number(line, 16, &mapping->start) || !span_take_byte(line, '-') ||
        !span_take_number(line, 16, &mapping->end) || !span_take_word(line, protection) ||
        !take_spaced_number(line, 16, &mapping->offset) || !is_protection(*protection) ||
        !take_spaced_number(line, 16, &major) || !span_take_byte(line, ':') ||
        !span_take_number(line, 16, &minor) || !take_spaced_number(line, 10, &mapping->inode))
        return false;
    mapping->device = makedev(major, minor);
    const char *after_inode = line->at;
    span_skip_blanks(line);
    return mapping->start < mapping->end && (line->at > after_inode || line->at == line->end);
}

static char *replaced(const char *text, const char *old, const char *new)
{
    GString *copy = g_string_new(text);
    g_string_replace(copy, old, new, 0);
    return g_string_free(copy, FALSE);
}

static void set_name(struct mapping *mapping, struct span text)
{
    char *name = g_strndup(text.at, span_length(text));
    if (g_str_has_suffix(name, DELETED)) {
        name[strlen(name) - strlen(DELETED)] = '\0';
        mapping->flags |= MAPPING_DELETED;
    }
    if (strchr(name, '\\')) {
        g_autofree char *escaped = name;
        name = replaced(escaped, ESCAPED_NEWLINE, "\n");
    }
    mapping->name = name;
}

static void forget_counters(struct mapping *mapping)
{
    for (size_t row = 0; row < G_N_ELEMENTS(counter_table); row++)
        *counter_in(mapping, row) = METRIC_UNKNOWN;
}

static bool parse_heading(struct parser *parser, struct span line)
{
    struct mapping mapping = {0};
    struct span protection;
    if (!take_heading(&line, &mapping, &protection))
        return false;
    mapping.protection = g_strndup(protection.at, span_length(protection));
    set_name(&mapping, line);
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
    struct span rest = {text, text + size}, line, protection;
    struct mapping mapping;
    if (!span_take_line(&rest, &line))
        return false;
    span_skip_blanks(&line);
    return take_heading(&line, &mapping, &protection);
}

/* The smaps of 50,000 mappings is 40 MB, so it is parsed as it comes. */
static gboolean parse_stream(struct parser *parser, int fd, GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    char buffer[READ_SIZE];
    ssize_t count;
    while ((count = read(fd, buffer, sizeof buffer)) > 0) {
        g_string_append_len(pending, buffer, count);
        const char *last = memrchr(pending->str, '\n', pending->len);
        if (last && !parse_lines(parser, (struct span){pending->str, last + 1}, error))
            return FALSE;
        g_string_erase(pending, 0, last ? last + 1 - pending->str : 0);
    }
    return count == 0 || fail_errno(error, "cannot read the mappings");
}

/* The kernel ends the file early, and with no error, when the process exits or calls exec. */
static bool still_has_memory(int fd)
{
    char byte;
    return pread(fd, &byte, 1, 0) == 1;
}

static GArray *read_file(int fd, bool may_be_cut, GError **error)
{
    if (fd < 0) {
        fail_errno(error, "cannot read the mappings");
        return NULL;
    }
    g_autoptr(GArray) mappings = mappings_new();
    struct parser parser = {.mappings = mappings};
    gboolean done = parse_stream(&parser, fd, error);
    if (done && (!mappings->len || (may_be_cut && !still_has_memory(fd))))
        done = fail(error, ERROR_FAILED, "the process exited, or started another program");
    close(fd);
    return done ? g_steal_pointer(&mappings) : NULL;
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

/* Takes over `name`, and makes it the mapping's if that is what its file is called. */
static bool adopt_name(int process_fd, struct mapping *mapping, char *name)
{
    g_autofree char *path = g_strconcat("root", name, NULL);
    struct stat status;
    bool is_right = fstatat(process_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                    status.st_ino == mapping->inode;
    g_free(is_right ? mapping->name : name);
    if (is_right)
        mapping->name = name;
    return is_right;
}

/* The kernel does not escape a " (deleted)" or a "\012" that is really part of a file's name. */
static void settle_name(int process_fd, struct mapping *mapping)
{
    if (mapping->flags & MAPPING_DELETED &&
        adopt_name(process_fd, mapping, g_strconcat(mapping->name, DELETED, NULL)))
        mapping->flags &= ~MAPPING_DELETED;
    else if (strchr(mapping->name, '\n'))
        adopt_name(process_fd, mapping, replaced(mapping->name, "\n", ESCAPED_NEWLINE));
}

void smaps_complete(int process_fd, struct mapping *mapping, const char *name)
{
    set_name(mapping, (struct span){name, name + strlen(name)});
    settle_name(process_fd, mapping);
    forget_counters(mapping);
}

GArray *smaps_read(int process_fd, bool counters, GError **error)
{
    int fd = openat(process_fd, counters ? "smaps" : "maps", O_RDONLY | O_CLOEXEC);
    GArray *mappings = read_file(fd, true, error);
    if (!mappings)
        return NULL;
    remove_overlaps(mappings);
    for (size_t i = 0; i < mappings->len; i++)
        settle_name(process_fd, &g_array_index(mappings, struct mapping, i));
    return mappings;
}

bool smaps_read_total(int process_fd, struct mapping *total)
{
    int fd = openat(process_fd, "smaps_rollup", O_RDONLY | O_CLOEXEC);
    g_autoptr(GArray) mappings =
        fd < 0 && errno == ENOENT ? smaps_read(process_fd, true, NULL) : read_file(fd, false, NULL);
    *total = (struct mapping){0};
    for (size_t i = 0; mappings && i < mappings->len; i++) {
        struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        for (size_t row = 0; row < G_N_ELEMENTS(counter_table) - 1; row++)
            *counter_in(total, row) =
                metric_add(*counter_in(total, row), *counter_in(mapping, row));
    }
    return mappings != NULL;
}
