#include "view/pprof_stream.h"

#include <zlib.h>

#include "base/text.h"

enum {
    BLOCK = 128 * 1024,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    MEMORY_LEVEL = 8,
};

struct pprof_stream {
    struct output *output;
    z_stream gzip;
    GByteArray *pending;
    GHashTable *strings;
};

struct pprof_stream *pprof_stream_new(struct output *output)
{
    struct pprof_stream *stream = g_new(struct pprof_stream, 1);
    *stream = (struct pprof_stream){
        .output = output,
        .pending = g_byte_array_new(),
        .strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (deflateInit2(&stream->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("zlib: cannot start");
    pprof_stream_string(stream, "");
    return stream;
}

void pprof_stream_free(struct pprof_stream *stream)
{
    deflateEnd(&stream->gzip);
    g_byte_array_unref(stream->pending);
    g_hash_table_unref(stream->strings);
    g_free(stream);
}

static void compress_pending(struct pprof_stream *stream, int flush)
{
    z_stream *gzip = &stream->gzip;
    GString *text = stream->output->text;
    gzip->next_in = stream->pending->data;
    gzip->avail_in = stream->pending->len;
    do {
        g_string_set_size(text, text->len + BLOCK);
        gzip->next_out = (Bytef *)text->str + text->len - BLOCK;
        gzip->avail_out = BLOCK;
        deflate(gzip, flush);
        g_string_truncate(text, text->len - gzip->avail_out);
    } while (gzip->avail_out == 0);
    g_byte_array_set_size(stream->pending, 0);
    output_drain(stream->output);
}

void pprof_stream_add(struct pprof_stream *stream, const Pprof__Profile *piece)
{
    size_t used = stream->pending->len;
    g_byte_array_set_size(stream->pending, used + pprof__profile__get_packed_size(piece));
    pprof__profile__pack(piece, stream->pending->data + used);
    if (stream->pending->len >= BLOCK)
        compress_pending(stream, Z_NO_FLUSH);
}

int64_t pprof_stream_string(struct pprof_stream *stream, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(stream->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    unsigned index = g_hash_table_size(stream->strings);
    g_hash_table_insert(stream->strings, g_strdup(text), GUINT_TO_POINTER(index));
    g_autofree char *safe = text_for_terminal(text);
    PPROF_STREAM_ADD_ONE(stream, strings, safe);
    return index;
}

void pprof_stream_finish(struct pprof_stream *stream)
{
    compress_pending(stream, Z_FINISH);
}
