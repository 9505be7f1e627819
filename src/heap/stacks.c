#include "heap/stacks.h"

#include "probe/heap_reader.h"

struct image_stacks *image_stacks_new(void)
{
    struct image_stacks *stacks = g_new0(struct image_stacks, 1);
    stacks->placed = g_array_new(FALSE, FALSE, sizeof(struct placed_node));
    g_array_append_val(stacks->placed, (struct placed_node){0});
    return stacks;
}

void image_stacks_free(struct image_stacks *stacks)
{
    struct tree rest = tree_writer_finish(&stacks->tree);
    tree_clear(&rest);
    g_array_unref(stacks->placed);
    g_free(stacks);
}

static struct placed_node place(struct image_stacks *stacks, const GArray *locations,
                                uint32_t index, struct heap_node node)
{
    if (node.parent >= index || node.key >> 2 >= locations->len) {
        stacks->damaged = true;
        return (struct placed_node){0};
    }
    struct location_frames frames = g_array_index(locations, struct location_frames, node.key >> 2);
    struct placed_node parent = g_array_index(stacks->placed, struct placed_node, node.parent);
    struct placed_node placed = parent;
    bool is_leaf = node.key & 3;
    if (frames.leaf_frame)
        placed.as_leaf = tree_writer_add(&stacks->tree, parent.as_parent, frames.leaf_frame);
    if (frames.frame && !is_leaf)
        placed.as_parent = frames.frame == frames.leaf_frame
                               ? placed.as_leaf
                               : tree_writer_add(&stacks->tree, parent.as_parent, frames.frame);
    return placed;
}

void image_stacks_update(struct heap_image *image, struct namer *namer, bool last)
{
    /* A location is written before any node that has it is counted. */
    uint32_t count = heap_read_count(image->state_fd, HEAP_NODES);
    image_names_update(image, namer);
    GArray *placed = image->stacks->placed;
    struct heap_scan scan;
    heap_scan_start(&scan, image->state_fd, HEAP_NODES, placed->len, count);
    for (const struct heap_node *nodes; (nodes = heap_scan_next(&scan));) {
        g_array_set_size(placed, scan.first + scan.count);
        for (uint32_t i = 0, index = scan.first; i < scan.count; i++, index++) {
            if (!last && !nodes[i].key) {
                g_array_set_size(placed, index);
                return;
            }
            g_array_index(placed, struct placed_node, index) =
                place(image->stacks, image->names->locations, index, nodes[i]);
        }
    }
}
