#include "view/inversion.h"

#include <string.h>

#include "base/memory.h"
#include "view/search.h"

enum {
    MOST_KEPT_NODES = 200000
};

/* A path with a value, on its way from its leaf to the root. */
struct climber {
    uint32_t node;  /* the next to be passed; 0 at the end */
    uint32_t frame; /* that of the one passed last */
    int64_t value;
};

static struct climber *climbers_new(size_t count)
{
    return memory_on_huge_pages(g_new(struct climber, count), count * sizeof(struct climber));
}

struct inversion *inversion_new(const struct view *view)
{
    size_t count = 0;
    for (uint32_t node = 1; node < view->node_count; node++)
        count += view->metrics[0].self[node] != 0;
    struct inversion *inversion = g_new(struct inversion, 1);
    *inversion = (struct inversion){
        .view = view,
        .size = count * sizeof(struct climber) +
                MIN(MOST_KEPT_NODES, count * view->node_count) * sizeof(struct inverted_node),
        .climbers = climbers_new(count + 1),
        .climber_count = count,
    };
    g_mutex_init(&inversion->lock);
    return inversion;
}

void inversion_free(struct inversion *inversion)
{
    g_clear_pointer(&inversion->nodes, g_array_unref);
    g_mutex_clear(&inversion->lock);
    g_free(inversion->climbers);
    g_free(inversion);
}

static void plant(struct inversion *inversion)
{
    const struct view *view = inversion->view;
    struct inverted_node root = {0};
    for (uint32_t node = 1; node < view->node_count; node++) {
        int64_t value = view->metrics[0].self[node];
        if (value)
            inversion->climbers[root.climber_count++] = (struct climber){node, 0, value};
        root.box.weight = weight_add(root.box.weight, view_magnitude(value));
    }
    root.box.total = view->metrics[0].total[0];
    inversion->nodes = g_array_new(FALSE, FALSE, sizeof root);
    g_array_append_val(inversion->nodes, root);
}

void inversion_enter(struct inversion *inversion)
{
    g_mutex_lock(&inversion->lock);
    if (!inversion->nodes)
        plant(inversion);
    inversion->spare = climbers_new(inversion->climber_count + 1);
    inversion->by_frame = g_new0(struct inverted_node, inversion->view->frame_count);
    inversion->met_frames = g_new(uint32_t, inversion->view->frame_count);
}

void inversion_leave(struct inversion *inversion)
{
    g_free(inversion->spare);
    g_free(inversion->by_frame);
    g_free(inversion->met_frames);
    if (inversion->nodes->len > MOST_KEPT_NODES)
        g_clear_pointer(&inversion->nodes, g_array_unref);
    g_mutex_unlock(&inversion->lock);
}

/* Moves each climber one node on, and tallies it by that node's frame. Returns how many frames. */
static size_t climb(struct inversion *inversion, struct climber *climbers, size_t count)
{
    size_t met = 0;
    for (struct climber *climber = climbers; climber < climbers + count; climber++) {
        struct tree_node passed = inversion->view->nodes[climber->node];
        struct inverted_node *child = &inversion->by_frame[passed.frame];
        if (!child->climber_count++)
            inversion->met_frames[met++] = passed.frame;
        child->box.total = metric_add(child->box.total, climber->value);
        child->box.weight = weight_add(child->box.weight, view_magnitude(climber->value));
        climber->node = passed.parent;
        climber->frame = passed.frame;
    }
    return met;
}

/* Each child's climbers come to lie side by side. */
static void sort_climbers(struct inversion *inversion, uint32_t first, size_t count, size_t met)
{
    for (uint32_t i = 0, end = first; i < met; i++) {
        struct inverted_node *child = &inversion->by_frame[inversion->met_frames[i]];
        end += child->climber_count;
        child->first_climber = met > 1 ? end : first;
    }
    if (met < 2)
        return;
    memcpy(inversion->spare, inversion->climbers + first, count * sizeof *inversion->spare);
    for (size_t i = count; i--;)
        inversion->climbers[--inversion->by_frame[inversion->spare[i].frame].first_climber] =
            inversion->spare[i];
}

void inversion_split(struct inversion *inversion, uint32_t node)
{
    struct inverted_node parent = *inversion_node(inversion, node);
    if (parent.first_child)
        return;
    size_t met = climb(inversion, inversion->climbers + parent.first_climber, parent.climber_count);
    sort_climbers(inversion, parent.first_climber, parent.climber_count, met);
    parent.first_child = inversion->nodes->len;
    for (size_t i = 0; i < met; i++) {
        uint32_t frame = inversion->met_frames[i];
        struct inverted_node child = inversion->by_frame[frame];
        inversion->by_frame[frame] = (struct inverted_node){0};
        child.box.frame = frame;
        child.box.depth = parent.box.depth + 1;
        child.parent = node;
        if (frame) {
            g_array_append_val(inversion->nodes, child);
            parent.child_count++;
        } else {
            parent.box.own = child.box.weight;
            parent.box.self = child.box.total;
        }
    }
    *inversion_node(inversion, node) = parent;
}

bool *inversion_mark_leads(const struct inversion *inversion, const bool *matching)
{
    g_autofree bool *paths = search_mark_paths(inversion->view, matching);
    bool *leads = g_new0(bool, inversion->nodes->len);
    for (uint32_t at = inversion->nodes->len; at--;) {
        const struct inverted_node *node = inversion_node(inversion, at);
        leads[at] |= matching[node->box.frame];
        for (uint32_t i = 0; !node->first_child && !leads[at] && i < node->climber_count; i++)
            leads[at] = paths[inversion->climbers[node->first_climber + i].node];
        leads[node->parent] |= leads[at];
    }
    return leads;
}
