#include "view/excerpt.h"

#include <string.h>

#include "view/branches.h"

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

static int compare_branches(const void *left, const void *right, void *data)
{
    const struct excerpt_box *a = &((const struct branch *)left)->box;
    const struct excerpt_box *b = &((const struct branch *)right)->box;
    const struct view *view = data;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return strcmp(view->frames[b->frame].label, view->frames[a->frame].label);
}

/* Adds the children that weigh enough to a stack, the heaviest last. */
static void push_children(struct branches *branches, struct branch *parent, int64_t least,
                          GArray *stack)
{
    size_t first = stack->len;
    branches_split(branches, parent, least, stack);
    if (stack->len > first + 1)
        qsort_r(&g_array_index(stack, struct branch, first), stack->len - first, sizeof *parent,
                compare_branches, (void *)branches->view);
}

/* Adds the boxes above the zoomed one, and leaves that one's children on the stack. */
static struct branch follow_zoom(struct branches *branches, const char *zoom, GArray *boxes,
                                 GArray *stack)
{
    struct branch at = branches_root(branches);
    for (;; zoom += EXCERPT_KEY_LENGTH) {
        g_array_set_size(stack, 0);
        push_children(branches, &at, 1, stack);
        g_array_append_val(boxes, at.box);
        size_t i = *zoom ? stack->len : 0;
        for (; i; i--) {
            uint32_t frame = g_array_index(stack, struct branch, i - 1).box.frame;
            if (g_str_has_prefix(zoom, excerpt_key_of(branches->view->frames[frame].label).text))
                break;
        }
        if (!i)
            return at;
        at = g_array_index(stack, struct branch, i - 1);
    }
}

/* Returns false if there are too many. */
static bool add_boxes(const struct excerpt_order *order, struct branches *branches,
                      size_t resolution, GArray *boxes)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct branch));
    struct excerpt_box top = follow_zoom(branches, order->zoom, boxes, stack).box;
    int64_t least = MAX(1, top.weight / (int64_t)resolution);
    size_t light = 0, most = boxes->len + order->first_level + order->most_boxes;
    while (light + order->first_level < stack->len &&
           g_array_index(stack, struct branch, light).box.weight < least)
        light++;
    while (stack->len > light && boxes->len < most) {
        struct branch branch = g_array_index(stack, struct branch, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        push_children(branches, &branch, branch.box.depth < top.depth + DEEPEST ? least : INT64_MAX,
                      stack);
        g_array_append_val(boxes, branch.box);
    }
    return stack->len == light;
}

GArray *excerpt_take(const struct excerpt_order *order)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(struct excerpt_box));
    OWNED(branches)
    branches = branches_new(order->view, order->links, order->inverted, order->matching);
    for (size_t resolution = order->resolution;
         !add_boxes(order, branches, resolution, boxes) && resolution > 1; resolution /= 2)
        g_array_set_size(boxes, 0);
    return boxes;
}
