#include <errno.h>
#include <stdlib.h>

#include "probe/maps_line.h"
#include "target/agent/subject.h"

struct pass {
    struct subject *subject;
    struct stream *stream;
    uint64_t last_inode;
    int error;
};

#define FIELD_NAME(text, member) text,

/* The others are four fifths of the text. */
static bool is_wanted(struct span name)
{
    static const char *const wanted[] = {SMAPS_COUNTERS(FIELD_NAME) "VmFlags", NULL};
    const char *const *at = wanted;
    while (*at && !span_is(name, *at))
        at++;
    return *at != NULL;
}

static void add_line(const struct pass *pass, struct span first, struct span second)
{
    if (!pass->stream)
        return;
    stream_add(pass->stream, first.at, span_length(first));
    stream_add(pass->stream, second.at, span_length(second));
    stream_add(pass->stream, "\n", 1);
}

static void add_field(struct pass *pass, struct span name, struct span value)
{
    struct subject_mapping *mapping = &pass->subject->mappings[pass->subject->count - 1];
    int64_t bytes;
    bool is_size;
    if ((span_is(name, "Rss") || span_is(name, "Swap")) &&
        span_read_amount(value, &bytes, &is_size))
        mapping->bytes = (mapping->bytes < 0 ? 0 : mapping->bytes) + bytes;
    span_skip_blanks(&value);
    add_line(pass, (struct span){name.at, name.end + strlen(":")}, value);
}

static void look_at_file(struct pass *pass, const struct maps_line *heading)
{
    const struct subject *subject = pass->subject;
    char *name = (char *)heading->name.at, *end = (char *)heading->name.end;
    bool looks_deleted = span_length(heading->name) > strlen(MAPS_DELETED) &&
                         strcmp(end - strlen(MAPS_DELETED), MAPS_DELETED) == 0;
    if (looks_deleted || strstr(name, MAPS_NEWLINE)) {
        if (!maps_name_is_literal(subject->process_fd, name, heading->inode))
            end[looks_deleted ? -(int)strlen(MAPS_DELETED) : 0] = '\0';
        else if (subject->literal_names)
            stream_add_number(subject->literal_names, heading->start);
    }
    if (subject->file_heads && heading->protection[3] != 's' && heading->inode != pass->last_inode)
        subject_add_file_head(subject,
                              &(struct mapped_place){heading->start, heading->end, heading->device,
                                                     heading->inode, name});
    pass->last_inode = heading->inode;
}

static bool add_mapping(struct subject *subject, const struct maps_line *heading)
{
    if (subject->count == subject->room) {
        size_t room = 2 * subject->room + 256;
        struct subject_mapping *list = reallocarray(subject->mappings, room, sizeof *list);
        if (!list)
            return false;
        subject->mappings = list;
        subject->room = room;
    }
    subject->mappings[subject->count++] =
        (struct subject_mapping){heading->start, heading->end, -1, heading->inode != 0};
    return true;
}

static bool visit_line(void *context, struct span line)
{
    struct pass *pass = context;
    struct maps_line heading;
    struct span name, value = line;
    if (pass->subject->count && span_take_field_name(&value, &name)) {
        if (is_wanted(name))
            add_field(pass, name, value);
        return true;
    }
    if (!maps_line_parse(line, &heading) || !add_mapping(pass->subject, &heading)) {
        pass->error = ENOMEM;
        return false;
    }
    add_line(pass, line, (struct span){0});
    if (pass->stream && (heading.inode || heading.device))
        look_at_file(pass, &heading);
    return true;
}

int subject_read_mappings(struct subject *subject, const char *name, struct stream *stream)
{
    struct pass pass = {.subject = subject, .stream = stream};
    subject->count = 0;
    return maps_read_lines(subject->process_fd, name, visit_line, &pass) ?: pass.error;
}
