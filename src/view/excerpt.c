#include "view/excerpt.h"

#include <string.h>

#include "view/inversion.h"

enum {
    DEEPEST = 1500, /* below the zoomed box */
};

struct excerpt_key excerpt_key_of(const char *label)
{
    static const char digits[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_";
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a. URLs hold it, so it must never change. */
    for (const char *at = label; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    hash ^= hash >> 32;
    struct excerpt_key key = {0};
    for (size_t i = 0; i < EXCERPT_KEY_LENGTH; i++, hash >>= 6)
        key.text[i] = digits[hash & 63];
    return key;
}

static int compare_boxes(const void *left, const void *right, void *data)
{
    const struct excerpt_box *a = left, *b = right;
    const struct view *view = data;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return strcmp(view->frames[b->frame].label, view->frames[a->frame].label);
}

static struct excerpt_box box_of(const struct excerpt_order *order, uint32_t node, uint32_t depth)
{
    if (order->inversion) {
        struct excerpt_box box = inversion_node(order->inversion, node)->box;
        box.node = node;
        return box;
    }
    const struct view_metric *metric = &order->view->metrics[0];
    return (struct excerpt_box){
        .node = node,
        .depth = depth,
        .frame = order->view->nodes[node].frame,
        .weight = order->links->weights[node],
        .own = view_magnitude(metric->self[node]),
        .total = metric->total[node],
        .self = metric->self[node],
    };
}

/* Completes a box's own value, and adds the children that weigh enough, the heaviest last. */
static void push_children(const struct excerpt_order *order, struct excerpt_box *parent,
                          int64_t least, GArray *stack)
{
    size_t first = stack->len;
    if (order->inversion) {
        inversion_split(order->inversion, parent->node);
        *parent = box_of(order, parent->node, parent->depth);
        const struct inverted_node *split = inversion_node(order->inversion, parent->node);
        for (uint32_t i = 0; i < split->child_count; i++) {
            struct excerpt_box child = box_of(order, split->first_child + i, parent->depth + 1);
            if (child.weight >= least)
                g_array_append_val(stack, child);
        }
    } else {
        const struct view_walk *walk = order->links->walk;
        for (uint32_t at = walk->first_child[parent->node]; at; at = walk->next_sibling[at]) {
            struct excerpt_box child = box_of(order, at, parent->depth + 1);
            if (child.weight >= least)
                g_array_append_val(stack, child);
        }
    }
    if (stack->len > first + 1)
        qsort_r(&g_array_index(stack, struct excerpt_box, first), stack->len - first,
                sizeof *parent, compare_boxes, (void *)order->view);
}

/* Adds the boxes above the zoomed one, and leaves that one's children on the stack. */
static struct excerpt_box follow_zoom(const struct excerpt_order *order, GArray *boxes,
                                      GArray *stack)
{
    struct excerpt_box at = box_of(order, 0, 0);
    for (const char *zoom = order->zoom;; zoom += EXCERPT_KEY_LENGTH) {
        g_array_set_size(stack, 0);
        push_children(order, &at, 1, stack);
        g_array_append_val(boxes, at);
        size_t i = *zoom ? stack->len : 0;
        for (; i; i--) {
            uint32_t frame = g_array_index(stack, struct excerpt_box, i - 1).frame;
            if (g_str_has_prefix(zoom, excerpt_key_of(order->view->frames[frame].label).text))
                break;
        }
        if (!i)
            return at;
        at = g_array_index(stack, struct excerpt_box, i - 1);
    }
}

/* Returns false if there are too many. */
static bool add_boxes(const struct excerpt_order *order, size_t resolution, GArray *boxes)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct excerpt_box));
    struct excerpt_box top = follow_zoom(order, boxes, stack);
    int64_t least = MAX(1, top.weight / (int64_t)resolution);
    size_t light = 0, most = boxes->len + order->first_level + order->most_boxes;
    while (light + order->first_level < stack->len &&
           g_array_index(stack, struct excerpt_box, light).weight < least)
        light++;
    while (stack->len > light && boxes->len < most) {
        struct excerpt_box box = g_array_index(stack, struct excerpt_box, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        push_children(order, &box, box.depth < top.depth + DEEPEST ? least : INT64_MAX, stack);
        g_array_append_val(boxes, box);
    }
    return stack->len == light;
}

static bool *mark_ancestors(const struct view *view, const bool *matching)
{
    bool *leads = g_new0(bool, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        leads[node] |= matching[view->nodes[node].frame];
        leads[view->nodes[node].parent] |= leads[node];
    }
    return leads;
}

static void mark_leads(const struct excerpt_order *order, GArray *boxes)
{
    g_autofree bool *leads = order->inversion
                                 ? inversion_mark_leads(order->inversion, order->matching)
                                 : mark_ancestors(order->view, order->matching);
    for (size_t i = 0; i < boxes->len; i++) {
        struct excerpt_box *box = &g_array_index(boxes, struct excerpt_box, i);
        box->leads = leads[box->node];
    }
}

GArray *excerpt_take(const struct excerpt_order *order)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(struct excerpt_box));
    if (order->inversion)
        inversion_enter(order->inversion);
    for (size_t resolution = order->resolution;
         !add_boxes(order, resolution, boxes) && resolution > 1; resolution /= 2)
        g_array_set_size(boxes, 0);
    if (order->matching)
        mark_leads(order, boxes);
    if (order->inversion)
        inversion_leave(order->inversion);
    return boxes;
}
