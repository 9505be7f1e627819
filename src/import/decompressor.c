#include "import/decompressor.h"

#define ZLIB_CONST
#include <archive.h>
#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#include "base/late_binding.h"

#define ARCHIVE(self, function, ...) LOOK_UP((self)->library, archive_##function)(__VA_ARGS__)

enum {
    PIECE_SIZE = 32 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

struct decompressor {
    const struct compression *compression;
    struct input *packed;
    uint64_t offset; /* in `packed` */
    bool has_ended, is_between_streams;
    char *damage;
    z_stream gzip;
    ZSTD_DStream *zstd;
    void *library;
    struct archive *archive;
    size_t lent; /* bytes of `packed` that libarchive is looking at */
};

struct compression {
    const char *name, *signature; /* in which `?` is any byte */
    /* It may give nothing, as long as it takes something or ends. */
    size_t (*step)(struct decompressor *self, void *bytes, size_t size);
};

static void take(struct decompressor *self, size_t size)
{
    input_skip(self->packed, size);
    self->offset += size;
}

static void end_in_damage(struct decompressor *self, const char *reason)
{
    self->has_ended = true;
    self->damage = g_strdup_printf("its %s stream breaks off near byte %" PRIu64 " (%s)",
                                   self->compression->name, self->offset, reason ?: "damaged");
}

static void end_with_input(struct decompressor *self)
{
    self->has_ended = true;
    if (!self->is_between_streams)
        end_in_damage(self, "cut short");
}

static size_t step_gzip(struct decompressor *self, void *bytes, size_t size)
{
    z_stream *stream = &self->gzip;
    if (!stream->state && inflateInit2(stream, GZIP_WINDOW_BITS) != Z_OK)
        g_error("zlib cannot start");
    struct span piece = input_peek(self->packed, PIECE_SIZE);
    if (self->is_between_streams && span_length(piece) && !*piece.at) {
        take(self, 1); /* tapes and tar pad with zeros */
        return 0;
    }
    stream->next_in = (const Bytef *)piece.at;
    stream->avail_in = (uInt)span_length(piece);
    stream->next_out = bytes;
    stream->avail_out = (uInt)size;
    int result = inflate(stream, Z_NO_FLUSH);
    take(self, span_length(piece) - stream->avail_in);
    if (result == Z_BUF_ERROR)
        end_with_input(self);
    else if (result != Z_OK && result != Z_STREAM_END)
        end_in_damage(self, stream->msg);
    self->is_between_streams = result == Z_STREAM_END;
    if (self->is_between_streams)
        inflateReset(stream);
    return size - stream->avail_out;
}

static size_t step_zstd(struct decompressor *self, void *bytes, size_t size)
{
    self->zstd = self->zstd ?: ZSTD_createDStream();
    struct span piece = input_peek(self->packed, PIECE_SIZE);
    ZSTD_inBuffer from = {piece.at, span_length(piece), 0};
    ZSTD_outBuffer to = {bytes, size, 0};
    size_t result = ZSTD_decompressStream(self->zstd, &to, &from);
    take(self, from.pos);
    if (ZSTD_isError(result))
        end_in_damage(self, ZSTD_getErrorName(result));
    else if (!from.size && !to.pos)
        end_with_input(self);
    self->is_between_streams = result == 0;
    return to.pos;
}

static la_ssize_t lend_piece(struct archive *archive G_GNUC_UNUSED, void *data, const void **bytes)
{
    struct decompressor *self = data;
    take(self, self->lent);
    struct span piece = input_peek(self->packed, PIECE_SIZE);
    *bytes = piece.at;
    self->lent = span_length(piece);
    return (la_ssize_t)self->lent;
}

/* What is too short for libarchive to know, it would pass on as it is. */
static bool open_archive(struct decompressor *self)
{
    struct archive *archive = self->archive = LOOK_UP(self->library, archive_read_new)();
    struct archive_entry *entry;
    return ARCHIVE(self, read_support_filter_xz, archive) == ARCHIVE_OK &&
           ARCHIVE(self, read_support_filter_bzip2, archive) == ARCHIVE_OK &&
           ARCHIVE(self, read_support_format_raw, archive) == ARCHIVE_OK &&
           ARCHIVE(self, read_support_format_empty, archive) == ARCHIVE_OK &&
           ARCHIVE(self, read_open, archive, self, NULL, lend_piece, NULL) == ARCHIVE_OK &&
           ARCHIVE(self, read_next_header, archive, &entry) == ARCHIVE_OK &&
           ARCHIVE(self, filter_code, archive, 0) != ARCHIVE_FILTER_NONE;
}

static size_t step_archive(struct decompressor *self, void *bytes, size_t size)
{
    self->library = self->library ?: dlopen(LIBARCHIVE_SONAME, RTLD_LAZY);
    if (!self->library) {
        end_in_damage(self, "it needs libarchive, which Debian has as libarchive13");
        return 0;
    }
    la_ssize_t count = self->archive || open_archive(self)
                           ? ARCHIVE(self, read_data, self->archive, bytes, size)
                           : -1;
    self->has_ended = count <= 0;
    if (count < 0) {
        self->offset += self->lent;
        end_in_damage(self, ARCHIVE(self, error_string, self->archive));
    }
    return (size_t)MAX(count, 0);
}

static const struct compression compressions[] = {
    {"gzip", "\x1f\x8b\x08", step_gzip},     {"zstd", "\x28\xb5\x2f\xfd", step_zstd},
    {"zstd", "\x50\x2a\x4d\x18", step_zstd}, /* pzstd starts with a frame to be skipped */
    {"xz", "\3757zXZ", step_archive},        {"bzip2", "BZh?1AY&SY", step_archive},
};

static bool has_signature(struct input *packed, const char *signature)
{
    struct span head = input_peek(packed, strlen(signature));
    while (head.at < head.end && (*signature == '?' || *signature == *head.at))
        signature++, head.at++;
    return !*signature;
}

struct decompressor *decompressor_new(struct input *packed)
{
    for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++) {
        if (has_signature(packed, compressions[i].signature)) {
            struct decompressor made = {.compression = &compressions[i], .packed = packed};
            return g_memdup2(&made, sizeof made);
        }
    }
    return NULL;
}

void decompressor_free(struct decompressor *decompressor)
{
    inflateEnd(&decompressor->gzip);
    ZSTD_freeDStream(decompressor->zstd);
    if (decompressor->archive)
        ARCHIVE(decompressor, read_free, decompressor->archive);
    g_free(decompressor->damage);
    g_free(decompressor);
}

size_t decompressor_read(struct decompressor *decompressor, void *bytes, size_t size)
{
    size_t count = 0;
    while (!count && !decompressor->has_ended)
        count = decompressor->compression->step(decompressor, bytes, size);
    return count;
}

const char *decompressor_damage(const struct decompressor *decompressor)
{
    return decompressor->damage;
}
