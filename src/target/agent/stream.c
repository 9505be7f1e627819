#include <errno.h>
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

#include "target/agent/agent.h"

#define SMALLEST_PACKED 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t waiting[2 * AGENT_LARGEST_PIECE];
static size_t waiting_size;

static void write_waiting(void)
{
    for (size_t done = 0; done < waiting_size;) {
        ssize_t count = write(STDOUT_FILENO, waiting + done, waiting_size - done);
        if (count < 0 && errno != EINTR)
            agent_end();
        done += count > 0 ? (size_t)count : 0;
    }
    waiting_size = 0;
}

void pieces_flush(void)
{
    pthread_mutex_lock(&lock);
    write_waiting();
    pthread_mutex_unlock(&lock);
}

static uint32_t pack(const void *bytes, size_t size, void *room)
{
    static ZSTD_CCtx *packer;
    if (!packer) {
        if (!(packer = ZSTD_createCCtx()))
            agent_end();
        ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(packer, ZSTD_c_windowLog, AGENT_WINDOW_BITS);
        ZSTD_CCtx_setParameter(packer, ZSTD_c_hashLog, 16);
    }
    ZSTD_outBuffer output = {room, AGENT_LARGEST_PACKED, 0};
    if (ZSTD_compressStream2(packer, &output, &(ZSTD_inBuffer){bytes, size, 0}, ZSTD_e_flush) != 0)
        agent_end();
    return (uint32_t)output.pos;
}

static _Thread_local piece_taker *taker;
static _Thread_local void *taker_context;

void pieces_divert(piece_taker *take, void *context)
{
    taker = take;
    taker_context = context;
}

void piece_send(struct agent_header header, const void *bytes)
{
    if (taker) {
        taker(taker_context, header, bytes);
        return;
    }
    pthread_mutex_lock(&lock);
    if (waiting_size + sizeof header + AGENT_LARGEST_PACKED > sizeof waiting)
        write_waiting();
    uint8_t *room = waiting + waiting_size + sizeof header;
    if (header.size >= SMALLEST_PACKED) {
        header.size = pack(bytes, header.size, room);
        header.error |= AGENT_PACKED;
    } else if (header.size) {
        memcpy(room, bytes, header.size);
    }
    memcpy(waiting + waiting_size, &header, sizeof header);
    waiting_size += sizeof header + header.size;
    pthread_mutex_unlock(&lock);
}

void stream_begin(struct stream *stream, uint32_t call, uint32_t item, unsigned part)
{
    stream->header = (struct agent_header){.call = call, .item = item, .part = (uint16_t)part};
}

void stream_finish(struct stream *stream, int error)
{
    stream->header.error = (uint16_t)error;
    piece_send(stream->header, stream->bytes);
    stream->header.size = stream->header.error = 0;
}

/* How much of `wanted` fits, after making some room. */
static size_t room_for(struct stream *stream, uint64_t wanted)
{
    if (stream->header.size == sizeof stream->bytes)
        stream_finish(stream, 0);
    size_t room = sizeof stream->bytes - stream->header.size;
    return wanted < room ? wanted : room;
}

void stream_add(struct stream *stream, const void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = room_for(stream, size - done);
        memcpy(stream->bytes + stream->header.size, (const char *)bytes + done, part);
        stream->header.size += part;
    }
}

void stream_add_number(struct stream *stream, uint64_t number)
{
    if (sizeof stream->bytes - stream->header.size < LONGEST_ULEB)
        stream_finish(stream, 0);
    stream->header.size = uleb_write(stream->bytes + stream->header.size, number) - stream->bytes;
}

int stream_add_file(struct stream *stream, int fd, uint64_t most)
{
    while (most) {
        size_t room = room_for(stream, most);
        ssize_t count = read(fd, stream->bytes + stream->header.size, room);
        if (count <= 0)
            return count ? errno : 0;
        stream->header.size += count;
        most -= (uint64_t)count;
    }
    return 0;
}
