/* The events of one processor, read from the file a piece at a time. */
#pragma once

#include "import/go/old_index.h"

struct old_event {
    enum old_type type;
    uint64_t ticks;
    uint64_t order;        /* the ticks, or in format 1.5 the global sequence number */
    uint64_t arguments[3]; /* those that the type lacks are arbitrary */
};

struct old_stream {
    struct old_event event; /* the last that was read */
    struct cursor bytes;
    int fd;
    unsigned version;
    const GArray *pieces;
    size_t next_piece;
    uint8_t *buffer;
};

void old_stream_init(struct old_stream *stream, int fd, unsigned version, const GArray *pieces);
void old_stream_clear(struct old_stream *stream);

/* For old_stream_next, in all but the common case. */
bool old_stream_next_slowly(struct old_stream *stream);

/* False at the end. */
static inline bool old_stream_next(struct old_stream *stream)
{
    const uint8_t *at = stream->bytes.at;
    if (G_UNLIKELY(at >= stream->bytes.end || stream->version == OLD_FIRST_VERSION))
        return old_stream_next_slowly(stream);
    unsigned count = *at >> OLD_COUNT_SHIFT, type = *at++ % OLD_TYPE_LIMIT;
    if (G_UNLIKELY(OLD_UNTIMED & OLD_BIT(type) ||
                   (count == OLD_SIZED && (type == OLD_LOG || *at > INT8_MAX))))
        return old_stream_next_slowly(stream);
    const uint8_t *end = count == OLD_SIZED ? at + 1 + *at : NULL;
    at += count == OLD_SIZED;
    struct old_event *event = &stream->event;
    event->type = type;
    event->order = event->ticks += old_number(&at);
    if (count > 0)
        event->arguments[0] = old_number(&at);
    if (count > 1)
        event->arguments[1] = old_number(&at);
    if (count > 2)
        event->arguments[2] = old_number(&at);
    stream->bytes.at = end ?: at;
    return true;
}
