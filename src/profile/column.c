#include "profile/column.h"

#include <zstd.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/memory.h"

enum {
    FIRST_BUFFER = 256,
    FULL_BUFFER = 128 * 1024,
    /* A column that fits one buffer is cheap to squeeze harder. */
    SHORT_LEVEL = 3,
    LONG_LEVEL = 1,
    /* Far above what zstd reaches on a column of equal values. */
    MOST_VALUES_A_BYTE = 1 << 16,
};

struct column_stream {
    ZSTD_CCtx *zstd;
    GByteArray *packed;
};

struct column_reader {
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer input;
    bool ended;
    struct cursor varints;
    uint8_t buffer[FULL_BUFFER];
};

/* Making a context runs CPUID, which a virtual machine traps, so a few are kept for the next
 * column. */
enum {
    SPARES = 4
};
static void *spare_compressors[SPARES], *spare_decompressors[SPARES];

static void *take_spare(void **spares)
{
    void *spare = NULL;
    for (size_t i = 0; !spare && i < SPARES; i++)
        spare = g_atomic_pointer_exchange(&spares[i], NULL);
    return spare;
}

/* Returns the context if there is no room for it. */
static void *keep_spare(void **spares, void *context)
{
    for (size_t i = 0; context && i < SPARES; i++)
        context = g_atomic_pointer_exchange(&spares[i], context);
    return context;
}

void column_clear(struct column *column)
{
    g_clear_pointer(&column->packed, g_bytes_unref);
    column->count = 0;
}

static void compress(struct column_writer *writer, ZSTD_EndDirective directive)
{
    if (!writer->stream) {
        writer->stream = g_new(struct column_stream, 1);
        *writer->stream = (struct column_stream){take_spare(spare_compressors) ?: ZSTD_createCCtx(),
                                                 g_byte_array_new()};
        ZSTD_CCtx_setParameter(writer->stream->zstd, ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setParameter(writer->stream->zstd, ZSTD_c_compressionLevel,
                               directive == ZSTD_e_end ? SHORT_LEVEL : LONG_LEVEL);
    }
    GByteArray *packed = writer->stream->packed;
    ZSTD_inBuffer input = {writer->start, (size_t)(writer->at - writer->start), 0};
    size_t pending;
    do {
        size_t used = packed->len;
        g_byte_array_set_size(packed, used + ZSTD_compressBound(input.size));
        ZSTD_outBuffer output = {packed->data, packed->len, used};
        pending = ZSTD_compressStream2(writer->stream->zstd, &output, &input, directive);
        if (ZSTD_isError(pending))
            g_error("zstd: %s", ZSTD_getErrorName(pending));
        g_byte_array_set_size(packed, output.pos);
    } while (input.pos < input.size || (directive == ZSTD_e_end && pending));
    writer->at = writer->start;
}

void column_writer_make_room(struct column_writer *writer)
{
    size_t size = (size_t)(writer->end - writer->start);
    if (size >= FULL_BUFFER) {
        compress(writer, ZSTD_e_continue);
        return;
    }
    size_t used = (size_t)(writer->at - writer->start);
    size = size ? size * 8 : FIRST_BUFFER;
    writer->start = g_realloc(writer->start, size);
    writer->at = writer->start + used;
    writer->end = writer->start + size;
}

struct column column_writer_finish(struct column_writer *writer)
{
    struct column column = {.count = writer->count};
    if (column.count) {
        compress(writer, ZSTD_e_end);
        size_t size = writer->stream->packed->len;
        column.packed = g_bytes_new_take(
            g_realloc(g_byte_array_free(writer->stream->packed, FALSE), size), size);
        ZSTD_freeCCtx(keep_spare(spare_compressors, writer->stream->zstd));
    }
    g_free(writer->stream);
    g_free(writer->start);
    *writer = (struct column_writer){0};
    return column;
}

struct column_reader *column_reader_new(const struct column *column)
{
    struct column_reader *reader = g_new(struct column_reader, 1);
    reader->zstd = take_spare(spare_decompressors) ?: ZSTD_createDCtx();
    ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
    reader->input = (ZSTD_inBuffer){0};
    if (column->packed)
        reader->input.src = g_bytes_get_data(column->packed, &reader->input.size);
    reader->ended = !column->packed;
    reader->varints = cursor_over(reader->buffer, 0);
    return reader;
}

void column_reader_free(struct column_reader *reader)
{
    ZSTD_freeDCtx(keep_spare(spare_decompressors, reader->zstd));
    g_free(reader);
}

static gboolean refill(struct column_reader *reader, GError **error)
{
    ZSTD_outBuffer output = {reader->buffer, sizeof reader->buffer, cursor_left(&reader->varints)};
    memmove(reader->buffer, reader->varints.at, output.pos);
    size_t pending = ZSTD_decompressStream(reader->zstd, &output, &reader->input);
    if (ZSTD_isError(pending))
        return fail(error, ERROR_FAILED, "a column is damaged: %s", ZSTD_getErrorName(pending));
    if (pending && output.pos < output.size)
        return fail(error, ERROR_FAILED, "a column is damaged: its data is cut short");
    reader->ended = !pending;
    reader->varints = cursor_over(reader->buffer, output.pos);
    return TRUE;
}

static inline int64_t unzigzag(uint64_t bits)
{
    return (int64_t)((bits >> 1) ^ -(bits & 1));
}

/*
 * Reads values while a word of them is at hand, and leaves the buffer's last ones. Lengths vary
 * at random, so those of up to three bytes are worked out without a branch. Returns how many.
 */
static size_t read_short_values(struct cursor *varints, int64_t *values, size_t count)
{
    const uint64_t continues = 0x8080808080808080;
    size_t done = 0;
    const uint8_t *at = varints->at;
    while (done + sizeof continues < count && varints->end - at > 2 * LONGEST_ULEB) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t ends = ~word & continues;
        if (ends == continues) {
            for (size_t i = 0; i < sizeof word; i++)
                values[done++] = unzigzag(*at++);
            continue;
        }
        if (!(ends & 0xffffff))
            break;
        word &= ends ^ (ends - 1);
        values[done++] = unzigzag((word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000));
        at += (__builtin_ctzll(ends) + 1) / 8;
    }
    varints->at = at;
    return done;
}

gboolean column_reader_read(struct column_reader *reader, int64_t *values, size_t count,
                            GError **error)
{
    struct cursor varints = reader->varints;
    for (size_t i = 0; i < count; i++) {
        i += read_short_values(&varints, values + i, count - i);
        /* The last value always comes through here, so the frame's checksum is always checked. */
        if (G_UNLIKELY(cursor_left(&varints) <= LONGEST_ULEB) && !reader->ended &&
            !varints.failed) {
            reader->varints = varints;
            if (!refill(reader, error))
                return FALSE;
            varints = reader->varints;
        }
        values[i] = unzigzag(cursor_uleb(&varints));
    }
    reader->varints = varints;
    return !varints.failed ||
           fail(error, ERROR_FAILED, "a column is damaged: it has too few values");
}

void *column_allocate(const struct column *column, size_t header, size_t each, GError **error)
{
    size_t packed = column->packed ? g_bytes_get_size(column->packed) : 0;
    if (column->count >= UINT32_MAX || column->count > packed * MOST_VALUES_A_BYTE) {
        fail(error, ERROR_FAILED, "a column is damaged: %zu bytes cannot hold %zu values", packed,
             column->count);
        return NULL;
    }
    size_t size = header + (column->count + 1) * each;
    void *memory = memory_on_huge_pages(g_try_malloc(size), size);
    if (!memory)
        fail(error, ERROR_FAILED, "not enough memory for a column of %zu values", column->count);
    return memory;
}

int64_t *column_unpack(const struct column *column, GError **error)
{
    g_autofree int64_t *values = column_allocate(column, 0, sizeof *values, error);
    OWNED(column_reader) reader = column_reader_new(column);
    if (!values || !column_reader_read(reader, values, column->count, error))
        return NULL;
    return g_steal_pointer(&values);
}
