#include "machine/smaps.h"

#include <errno.h>

#include "base/error.h"
#include "machine/process.h"
#include "machine/remote/process.h"
#include "probe/maps_line.h"

struct stream_parser {
    struct smaps_parser parser;
    GError **error;
    bool has_failed;
};

static bool visit_line(void *context, struct span line)
{
    struct stream_parser *stream = context;
    stream->has_failed = !smaps_parse_line(&stream->parser, line, stream->error);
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
    if (!strchr(mapping->name, '\n'))
        return NULL;
    GString *name = g_string_new(mapping->name);
    g_string_replace(name, "\n", MAPS_NEWLINE, 0);
    return g_string_free(name, FALSE);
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
    smaps_start_mapping(mapping, (struct span){name, name + strlen(name)});
    settle_name(process_fd, mapping);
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
    for (size_t i = 0; mappings && i < mappings->len; i++)
        smaps_add_counters(total, &g_array_index(mappings, struct mapping, i));
    return mappings != NULL;
}
