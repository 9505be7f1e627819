#include "import/heaps/blocks.h"

struct heap_blocks {
    struct column_writer starts, stacks, sizes, flags;
    uint64_t last_start;
    GArray *rows[2];         /* of malloc and of mmap */
    GArray *row_of_stack[2]; /* from 1 */
};

struct heap_blocks *heap_blocks_new(void)
{
    struct heap_blocks *blocks = g_new0(struct heap_blocks, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(blocks->rows); i++) {
        blocks->rows[i] = heap_rows_new();
        blocks->row_of_stack[i] = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    }
    return blocks;
}

void heap_blocks_free(struct heap_blocks *blocks)
{
    struct column_writer *writers[] = {&blocks->starts, &blocks->stacks, &blocks->sizes,
                                       &blocks->flags};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        struct column rest = column_writer_finish(writers[i]);
        column_clear(&rest);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(blocks->rows); i++) {
        g_array_unref(blocks->rows[i]);
        g_array_unref(blocks->row_of_stack[i]);
    }
    g_free(blocks);
}

void heap_blocks_add(struct heap_blocks *blocks, struct heap_block block)
{
    bool is_mapped = block.flags & BLOCK_MMAP;
    column_writer_add(&blocks->starts, (int64_t)(block.start - blocks->last_start));
    column_writer_add(&blocks->stacks, block.stack);
    column_writer_add(&blocks->sizes, block.size);
    column_writer_add(&blocks->flags, is_mapped ? block.flags : block.flags | BLOCK_MALLOC);
    blocks->last_start = block.start;

    GArray *rows = blocks->rows[is_mapped], *known = blocks->row_of_stack[is_mapped];
    if (block.stack >= known->len)
        g_array_set_size(known, block.stack + 1);
    uint32_t *row = &g_array_index(known, uint32_t, block.stack);
    *row = *row ?: g_array_append_vals(rows, &(struct heap_row){.node = block.stack}, 1)->len;
    int64_t *figures = g_array_index(rows, struct heap_row, *row - 1).figures;
    figures[FIGURE_LIVE] = metric_add(figures[FIGURE_LIVE], block.size);
    figures[FIGURE_RESIDENT] = metric_add(figures[FIGURE_RESIDENT], block.resident);
    figures[FIGURE_LIVE_COUNT]++;
}

static struct column pack_nodes(struct heap_blocks *blocks, const uint32_t *leaves)
{
    CLEARED(column) stacks = column_writer_finish(&blocks->stacks);
    OWNED(column_reader) reader = column_reader_new(&stacks);
    struct column_writer nodes = {0};
    int64_t batch[COLUMN_BATCH], previous = 0;
    for (size_t left = stacks.count, count; (count = MIN(left, COLUMN_BATCH)); left -= count) {
        column_reader_read(reader, batch, count, NULL);
        for (size_t i = 0; i < count; i++) {
            column_writer_add(&nodes, leaves[batch[i]] - previous);
            previous = leaves[batch[i]];
        }
    }
    return column_writer_finish(&nodes);
}

void heap_blocks_store(struct heap_blocks *blocks, unsigned figures,
                       const struct heap_target *target)
{
    figures |= 1U << FIGURE_LIVE | 1U << FIGURE_LIVE_COUNT;
    heap_rows_store(blocks->rows[0], "heap", figures, target);
    heap_rows_store(blocks->rows[1], "mmap", figures, target);
    recording_add_block_table(target->recording,
                              (struct block_table){
                                  .snapshot = target->snapshot,
                                  .tree = target->tree,
                                  .starts = column_writer_finish(&blocks->starts),
                                  .nodes = pack_nodes(blocks, target->leaves),
                                  .sizes = column_writer_finish(&blocks->sizes),
                                  .flags = column_writer_finish(&blocks->flags),
                              });
}
