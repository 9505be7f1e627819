/*
 * A list of integers, kept packed: zigzag varints inside one zstd frame. Bulk data has this form in
 * memory and on disk alike, so a view pays only for the columns that it unpacks, one image at a
 * time.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/cursor.h"

struct column {
    size_t count;
    GBytes *packed; /* owned; NULL only when count is 0 */
};

void column_clear(struct column *column);

/* Starts as {0}. */
struct column_writer {
    uint8_t *start, *at, *end; /* varints that are not compressed yet */
    size_t count;
    struct column_stream *stream;
};

void column_writer_make_room(struct column_writer *writer);

static inline void column_writer_add(struct column_writer *writer, int64_t value)
{
    if (G_UNLIKELY(writer->end - writer->at < LONGEST_ULEB))
        column_writer_make_room(writer);
    uint64_t bits = ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
    writer->at = uleb_write(writer->at, bits);
    writer->count++;
}

/* Leaves the writer empty, with nothing to free. */
struct column column_writer_finish(struct column_writer *writer);

/* Reads a column in batches, in constant memory. The column must outlive the reader. */
struct column_reader;
#define COLUMN_BATCH 4096

struct column_reader *column_reader_new(const struct column *column);
void column_reader_free(struct column_reader *reader);
DEFINE_OWNED(column_reader)

/* Reads exactly `count` more values. A column that is damaged or too short is an error. */
gboolean column_reader_read(struct column_reader *reader, int64_t *values, size_t count,
                            GError **error);

/* All values, to be freed with g_free; NULL only on error. */
int64_t *column_unpack(const struct column *column, GError **error);

/* Room for a header and one more item than the column has, if its count is believable. */
void *column_allocate(const struct column *column, size_t header, size_t each, GError **error);
