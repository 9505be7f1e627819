/* Reads a block table in batches, in constant memory. */
#pragma once

#include "profile/mappings.h"

#define BLOCK_COLUMNS 4

struct block {
    uint64_t start;
    int64_t size;
    uint32_t node, flags;
};

struct block_reader {
    struct block blocks[COLUMN_BATCH];
    size_t count, done, total; /* in this batch; up to its end; in the table */
    struct column_reader *columns[BLOCK_COLUMNS];
    uint32_t node_count;
};

/* `node_count` is that of the table's tree. */
struct block_reader *block_reader_new(const struct block_table *table, uint32_t node_count);
void block_reader_free(struct block_reader *reader);
DEFINE_OWNED(block_reader)

gboolean block_reader_next(struct block_reader *reader, GError **error);
