#include "view/block_reader.h"

#include "base/error.h"

enum {
    START,
    NODE,
    SIZE,
    FLAGS
};

struct block_reader *block_reader_new(const struct block_table *table, uint32_t node_count)
{
    const struct column *columns[] = {&table->starts, &table->nodes, &table->sizes, &table->flags};
    struct block_reader *reader = g_new0(struct block_reader, 1);
    reader->total = table->starts.count;
    reader->node_count = node_count;
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        reader->columns[i] = column_reader_new(columns[i]);
    return reader;
}

void block_reader_free(struct block_reader *reader)
{
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        column_reader_free(reader->columns[i]);
    g_free(reader);
}

gboolean block_reader_next(struct block_reader *reader, GError **error)
{
    int64_t values[BLOCK_COLUMNS][COLUMN_BATCH];
    struct block last = reader->count ? reader->blocks[reader->count - 1] : (struct block){0};
    reader->count = MIN(reader->total - reader->done, COLUMN_BATCH);
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        if (!column_reader_read(reader->columns[i], values[i], reader->count, error))
            return FALSE;
    for (size_t i = 0; i < reader->count; i++, reader->done++) {
        uint64_t node = last.node + (uint64_t)values[NODE][i];
        if (node >= reader->node_count || values[SIZE][i] < 0)
            return fail(error, ERROR_FAILED, "block %zu is damaged", reader->done + 1);
        reader->blocks[i] = last =
            (struct block){last.start + (uint64_t)values[START][i], values[SIZE][i], (uint32_t)node,
                           (uint32_t)values[FLAGS][i]};
    }
    return TRUE;
}
