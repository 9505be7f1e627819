#include "profile/tree.h"

#include "base/error.h"

struct tree tree_writer_finish(struct tree_writer *writer)
{
    return (struct tree){column_writer_finish(&writer->parents),
                         column_writer_finish(&writer->frames)};
}

void tree_clear(struct tree *tree)
{
    column_clear(&tree->parents);
    column_clear(&tree->frames);
}

struct tree_nodes *tree_unpack(const struct tree *tree, size_t frame_count, GError **error)
{
    g_autofree struct tree_nodes *nodes =
        column_allocate(&tree->parents, sizeof *nodes, sizeof nodes->node[0], error);
    if (!nodes)
        return NULL;
    OWNED(column_reader) parent_reader = column_reader_new(&tree->parents);
    OWNED(column_reader) frame_reader = column_reader_new(&tree->frames);
    nodes->count = (uint32_t)tree->parents.count + 1;
    nodes->node[0] = (struct tree_node){0};
    for (uint32_t node = 1; node < nodes->count;) {
        int64_t back[COLUMN_BATCH], frames[COLUMN_BATCH];
        size_t count = MIN(nodes->count - node, COLUMN_BATCH);
        if (!column_reader_read(parent_reader, back, count, error) ||
            !column_reader_read(frame_reader, frames, count, error))
            return NULL;
        for (size_t i = 0; i < count; i++, node++) {
            if (back[i] < 1 || back[i] > node || frames[i] < 1 ||
                (size_t)frames[i] >= frame_count) {
                fail(error, ERROR_FAILED, "a tree is damaged at node %u", node);
                return NULL;
            }
            nodes->node[node] = (struct tree_node){node - (uint32_t)back[i], (uint32_t)frames[i]};
        }
    }
    return g_steal_pointer(&nodes);
}

uint32_t *tree_unpack_steps(const struct column *steps, uint32_t node_count, GError **error)
{
    g_autofree uint32_t *nodes = column_allocate(steps, 0, sizeof *nodes, error);
    if (!nodes)
        return NULL;
    OWNED(column_reader) reader = column_reader_new(steps);
    uint64_t node = 0;
    for (size_t row = 0; row < steps->count;) {
        int64_t batch[COLUMN_BATCH];
        size_t count = MIN(steps->count - row, COLUMN_BATCH);
        if (!column_reader_read(reader, batch, count, error))
            return NULL;
        for (size_t i = 0; i < count; i++, row++) {
            node += (uint64_t)batch[i];
            if (node >= node_count) {
                fail(error, ERROR_FAILED, "a profile is damaged: row %zu has no node", row + 1);
                return NULL;
            }
            nodes[row] = (uint32_t)node;
        }
    }
    return g_steal_pointer(&nodes);
}
