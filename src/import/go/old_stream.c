#include "import/go/old_stream.h"

#include "import/go/old_file.h"

void old_stream_init(struct old_stream *stream, int fd, unsigned version, const GArray *pieces)
{
    size_t largest = 0;
    for (size_t i = 0; i < pieces->len; i++)
        largest = MAX(largest, g_array_index(pieces, struct old_piece, i).size);
    *stream = (struct old_stream){
        .fd = fd, .version = version, .pieces = pieces, .buffer = g_malloc(largest + OLD_SLACK)};
    stream->bytes = cursor_over(stream->buffer, 0);
}

void old_stream_clear(struct old_stream *stream)
{
    g_free(stream->buffer);
}

/* The common case can overrun a piece, into the slack, if the file changed since it was indexed. */
static bool has_bytes(struct old_stream *stream)
{
    while (stream->bytes.at >= stream->bytes.end) {
        if (stream->next_piece == stream->pieces->len)
            return false;
        struct old_piece piece =
            g_array_index(stream->pieces, struct old_piece, stream->next_piece++);
        stream->bytes = old_file_read(stream->fd, piece.offset, piece.size, stream->buffer);
    }
    return true;
}

/* `numbers` are steps in an event, and steps from nothing in the head of a batch. */
static const uint64_t *advance_clock(struct old_stream *stream, const uint64_t *numbers)
{
    struct old_event *event = &stream->event;
    bool has_sequence = stream->version == OLD_FIRST_VERSION;
    event->ticks += numbers[has_sequence];
    event->order = has_sequence ? event->order + numbers[0] : event->ticks;
    return numbers + 1 + has_sequence;
}

bool old_stream_next_slowly(struct old_stream *stream)
{
    struct old_event *event = &stream->event;
    while (has_bytes(stream)) {
        struct old_record record;
        if (!old_record_read(&stream->bytes, stream->version, &record))
            continue;
        if (record.type == OLD_BATCH) {
            event->ticks = event->order = 0;
            advance_clock(stream, record.numbers + 1);
        } else if (!(OLD_UNTIMED & OLD_BIT(record.type))) {
            event->type = record.type;
            memcpy(event->arguments, advance_clock(stream, record.numbers),
                   sizeof event->arguments);
            return true;
        }
    }
    return false;
}
