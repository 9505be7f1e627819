#include "target/heap/tree.h"

#include "target/heap/sites.h"

struct tree_links *tree_segments[HEAP_MOST_SEGMENTS];

static RARE bool add_segment(struct tree_links **segment)
{
    LOCKED;
    if (!*segment)
        publish(*segment, private_take(TREE_SEGMENT_NODES * sizeof **segment));
    return *segment;
}

bool tree_start(void)
{
    return add_segment(&tree_segments[0]) && tree_child(0, HEAP_CUT << 2) == HEAP_CUT;
}

uint32_t tree_add(uint32_t *link, uint32_t parent, uint32_t key)
{
    uint32_t node = table_add(HEAP_NODES);
    struct tree_links **segment = &tree_segments[node / TREE_SEGMENT_NODES];
    if (!node || (unlikely(!acquire(*segment)) && !add_segment(segment)))
        return 0;
    *(struct heap_node *)table_at(HEAP_NODES, node) = (struct heap_node){parent, key};
    enum heap_leaf leaf = key & 3;
    uint32_t site = leaf ? site_add(node, leaf) : 0;
    if (leaf && !site)
        return 0;
    *tree_links(node) = (struct tree_links){.key = key, .below = site};
    /* A node that loses the race stays in the table, with nothing under it. */
    return claim(link, node);
}
