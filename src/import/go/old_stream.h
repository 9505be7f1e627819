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
    unsigned count = *at >> OLD_COUNT_SHIFT, type = *at % OLD_TYPE_LIMIT;
    uint64_t word = old_word(at + 1), last = old_last_end(word, count), numbers[3];
    if (G_UNLIKELY(count == OLD_SIZED || !last || OLD_UNTIMED & OLD_BIT(type)))
        return old_stream_next_slowly(stream);
    stream->bytes.at = at + 2 + (unsigned)__builtin_ctzll(last) / 8;
    old_split(word, numbers, G_N_ELEMENTS(numbers));
    struct old_event *event = &stream->event;
    event->type = type;
    event->order = event->ticks += numbers[0];
    event->arguments[0] = numbers[1];
    event->arguments[1] = numbers[2];
    return true;
}
