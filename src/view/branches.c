#include "view/branches.h"

#include <string.h>

#include "view/search.h"

/* A path with a value, on its way from its leaf to the root. */
struct climber {
    uint32_t node;  /* the next to be passed; 0 at the end */
    uint32_t frame; /* that of the one passed last */
    int64_t value;
};

static bool *mark_ancestors(const struct view *view, const bool *matching)
{
    bool *leads = g_new0(bool, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        leads[node] |= matching[view->nodes[node].frame];
        leads[view->nodes[node].parent] |= leads[node];
    }
    return leads;
}

struct branches *branches_new(const struct view *view, const struct view_links *links,
                              bool inverted, const bool *matching)
{
    struct branches *branches = g_new(struct branches, 1);
    *branches = (struct branches){.view = view, .links = links};
    if (matching)
        branches->leads = (inverted ? search_mark_paths : mark_ancestors)(view, matching);
    if (inverted) {
        size_t count = 1;
        for (uint32_t node = 1; node < view->node_count; node++)
            count += view->metrics[0].self[node] != 0;
        branches->climbers = g_new(struct climber, count);
        branches->spare = g_new(struct climber, count);
        branches->by_frame = g_new0(struct branch, view->frame_count);
        branches->met_frames = g_new(uint32_t, view->frame_count);
    }
    return branches;
}

void branches_free(struct branches *branches)
{
    g_free(branches->leads);
    g_free(branches->climbers);
    g_free(branches->spare);
    g_free(branches->by_frame);
    g_free(branches->met_frames);
    g_free(branches);
}

static struct branch branch_of_node(const struct branches *branches, uint32_t node, uint32_t depth)
{
    const struct view_metric *metric = &branches->view->metrics[0];
    struct excerpt_box box = {
        .depth = depth,
        .frame = branches->view->nodes[node].frame,
        .weight = branches->links->weights[node],
        .own = view_magnitude(metric->self[node]),
        .total = metric->total[node],
        .self = metric->self[node],
        .leads = branches->leads && branches->leads[node],
    };
    return (struct branch){.box = box, .first = node};
}

struct branch branches_root(struct branches *branches)
{
    struct branch root = branch_of_node(branches, 0, 0);
    const int64_t *self = branches->view->metrics[0].self;
    for (uint32_t node = 1; branches->climbers && node < branches->view->node_count; node++) {
        if (self[node]) {
            branches->climbers[root.count++] = (struct climber){node, 0, self[node]};
            root.box.leads |= branches->leads && branches->leads[node];
        }
    }
    return root;
}

/* Moves each climber one node on, and tallies it by that node's frame. Returns how many frames. */
static size_t climb(struct branches *branches, const struct branch *parent)
{
    size_t met = 0;
    struct climber *climbers = branches->climbers + parent->first;
    for (struct climber *climber = climbers; climber < climbers + parent->count; climber++) {
        struct tree_node passed = branches->view->nodes[climber->node];
        struct branch *child = &branches->by_frame[passed.frame];
        if (!child->count++)
            branches->met_frames[met++] = passed.frame;
        child->box.total = metric_add(child->box.total, climber->value);
        child->box.weight = weight_add(child->box.weight, view_magnitude(climber->value));
        if (branches->leads)
            child->box.leads |= branches->leads[climber->node];
        climber->node = passed.parent;
        climber->frame = passed.frame;
    }
    return met;
}

/* Each child's climbers come to lie side by side. */
static void sort_climbers(struct branches *branches, const struct branch *parent, size_t met)
{
    uint32_t end = parent->first;
    for (size_t i = 0; i < met; i++) {
        struct branch *child = &branches->by_frame[branches->met_frames[i]];
        child->first = end += child->count;
    }
    if (met < 2) {
        branches->by_frame[branches->met_frames[0]].first = parent->first;
        return;
    }
    memcpy(branches->spare, branches->climbers + parent->first,
           parent->count * sizeof *branches->spare);
    for (size_t i = parent->count; i--;)
        branches->climbers[--branches->by_frame[branches->spare[i].frame].first] =
            branches->spare[i];
}

static void split_inverted(struct branches *branches, struct branch *parent, int64_t least,
                           GArray *children)
{
    size_t met = climb(branches, parent);
    if (met)
        sort_climbers(branches, parent, met);
    for (size_t i = 0; i < met; i++) {
        uint32_t frame = branches->met_frames[i];
        struct branch child = branches->by_frame[frame];
        branches->by_frame[frame] = (struct branch){0};
        child.box.frame = frame;
        child.box.depth = parent->box.depth + 1;
        if (!frame) {
            parent->box.own = child.box.weight;
            parent->box.self = child.box.total;
        } else if (child.box.weight >= least) {
            g_array_append_val(children, child);
        }
    }
}

void branches_split(struct branches *branches, struct branch *parent, int64_t least,
                    GArray *children)
{
    if (branches->climbers) {
        split_inverted(branches, parent, least, children);
        return;
    }
    const struct view_walk *walk = branches->links->walk;
    for (uint32_t node = walk->first_child[parent->first]; node; node = walk->next_sibling[node]) {
        if (branches->links->weights[node] >= least) {
            struct branch child = branch_of_node(branches, node, parent->box.depth + 1);
            g_array_append_val(children, child);
        }
    }
}
