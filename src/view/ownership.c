#include "view/ownership.h"

#include "view/kinds.h"

struct search {
    struct builder *builder;
    const struct frames *frames;
    const struct tree_nodes *tree;
};

static uint32_t add_named(const struct search *search, uint32_t parent, uint32_t frame)
{
    return builder_child(search->builder, parent,
                         builder_frame(search->builder, search->frames, frame, VIEW_BY_NAME));
}

static const char *name_of(const struct search *search, uint32_t node)
{
    return frames_string(search->frames,
                         frames_get(search->frames, search->tree->node[node].frame)->name);
}

/* Of a node that follows a kind. */
static struct ownership find_ownership(const struct search *search, uint32_t node, uint32_t group)
{
    struct tree_node at = search->tree->node[node];
    enum kind kind = kind_find(name_of(search, at.parent));
    if (kind == KIND_HEAP || kind == KIND_MMAP)
        return (struct ownership){group, 0};
    uint32_t named = add_named(search, group, at.frame);
    bool is_holes = kind == KIND_HEAP_FREE && g_str_equal(name_of(search, node), HOLES_LABEL);
    return is_holes ? (struct ownership){named, 0} : (struct ownership){group, named};
}

struct ownership *ownerships_find(struct builder *builder, const struct frames *frames,
                                  const struct tree_nodes *tree)
{
    const struct search *search = &(struct search){builder, frames, tree};
    struct ownership *ownerships = g_new0(struct ownership, tree->count);
    for (uint32_t node = 1; node < tree->count; node++) {
        struct tree_node at = tree->node[node];
        if (!at.parent)
            ownerships[node].group = ownerships[node].site = add_named(search, 0, at.frame);
        else if (!tree->node[at.parent].parent)
            ownerships[node] = find_ownership(search, node, ownerships[at.parent].group);
        else
            ownerships[node] = ownerships[at.parent];
    }
    return ownerships;
}
