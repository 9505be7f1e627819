#include "view/flame_layout.h"

#include <math.h>
#include <string.h>

#include "view/links.h"

enum {
    MOST_BOXES = 40000,
    MOST_STATIC_BOXES = 5000,
    DEEPEST = 1000,
    STATIC_RESOLUTION = 600, /* no static box is narrower than this part of the whole */
    STEPS_AN_OCTAVE = 8,
    STEP_COUNT = 64 * STEPS_AN_OCTAVE,
    SHADES = 5,
    TINTS = 11,
    TINT_STEP = 5,
};

static const uint32_t palette[FLAME_COLOURED_MODULES] = {
    0xf7b267, 0x8fcfc0, 0xc3b1e6, 0xf4a3a8, 0xb5d581, 0x93c1ec, 0xecd96f,
};

/* A node that is too deep weighs 0 itself, and still counts in its ancestors. */
static int64_t *weigh(const struct view *view)
{
    int64_t *weights = view_weigh(view);
    g_autofree uint32_t *depths = g_new0(uint32_t, view->node_count);
    for (uint32_t node = 1; node < view->node_count; node++) {
        depths[node] = depths[view->nodes[node].parent] + 1;
        if (depths[node] > DEEPEST)
            weights[node] = 0;
    }
    return weights;
}

/* A weight that about `most` nodes reach, and not many more. It is at least 1. */
static int64_t least_weight(const int64_t *weights, size_t count, size_t most)
{
    size_t reached[STEP_COUNT] = {0};
    int64_t heaviest[STEP_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        if (weights[i] > 0) {
            size_t step = (size_t)(log2f((float)weights[i]) * STEPS_AN_OCTAVE);
            reached[step]++;
            heaviest[step] = MAX(heaviest[step], weights[i]);
        }
    }
    for (size_t step = STEP_COUNT, sum = 0; step--;) {
        sum += reached[step];
        if (sum > most)
            return weight_add(heaviest[step], 1);
    }
    return 1;
}

/* Walks a copy of the tree that has only the heavy nodes, with their weights as totals. */
static void place_boxes(struct flame_layout *layout, const int64_t *weights, int64_t least)
{
    const struct view *view = layout->view;
    g_autofree uint32_t *copy_of = g_new0(uint32_t, view->node_count);
    g_autofree uint32_t *original = g_new(uint32_t, MOST_BOXES + 1);
    g_autofree struct tree_node *nodes = g_new(struct tree_node, MOST_BOXES + 1);
    g_autofree int64_t *totals = g_new(int64_t, MOST_BOXES + 1);
    struct view_metric metric = {.total = totals};
    struct view heavy = {.metrics = &metric,
                         .frames = view->frames,
                         .frame_count = view->frame_count,
                         .nodes = nodes};
    for (uint32_t node = 0; node < view->node_count && heavy.node_count <= MOST_BOXES; node++) {
        if (node && weights[node] < least)
            continue;
        uint32_t copy = copy_of[node] = heavy.node_count++;
        original[copy] = node;
        nodes[copy] =
            (struct tree_node){copy_of[view->nodes[node].parent], view->nodes[node].frame};
        totals[copy] = weights[node];
    }

    int64_t next_start[DEEPEST + 2] = {0};
    OWNED(view_walk) walk = view_walk_new(&heavy, VIEW_LARGEST_FIRST);
    while (view_walk_next(walk)) {
        if (walk->leaving)
            continue;
        uint32_t node = original[walk->node];
        struct flame_box box = {node, walk->depth, next_start[walk->depth], weights[node],
                                view_magnitude(view->metrics[0].self[node])};
        next_start[box.depth] = weight_add(box.start, box.weight);
        next_start[box.depth + 1] = box.start;
        g_array_append_val(layout->boxes, box);
    }
}

static int compare_modules(const void *left, const void *right)
{
    const struct flame_module *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void rank_modules(struct flame_layout *layout)
{
    for (size_t i = 0; i < layout->boxes->len; i++) {
        const struct flame_box *box = &g_array_index(layout->boxes, struct flame_box, i);
        const char *name = view_frame_of(layout->view, box->node)->module;
        if (!*name)
            continue;
        struct flame_module *module = g_hash_table_lookup(layout->by_name, name);
        if (!module) {
            module = g_new0(struct flame_module, 1);
            module->name = name;
            g_hash_table_insert(layout->by_name, (void *)name, module);
            g_ptr_array_add(layout->modules, module);
        }
        module->weight = weight_add(module->weight, box->weight);
    }
    g_ptr_array_sort(layout->modules, compare_modules);
    for (size_t i = 0; i < layout->modules->len; i++)
        ((struct flame_module *)layout->modules->pdata[i])->rank = i;
}

struct flame_layout *flame_layout_new(const struct view *view)
{
    g_autofree int64_t *weights = weigh(view);
    int64_t least_static = least_weight(weights, view->node_count, MOST_STATIC_BOXES);
    struct flame_layout *layout = g_new(struct flame_layout, 1);
    *layout = (struct flame_layout){
        .view = view,
        .boxes = g_array_new(FALSE, FALSE, sizeof(struct flame_box)),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .least_static = MAX(least_static, weights[0] / STATIC_RESOLUTION),
    };
    place_boxes(layout, weights, least_weight(weights, view->node_count, MOST_BOXES));
    rank_modules(layout);
    return layout;
}

void flame_layout_free(struct flame_layout *layout)
{
    g_array_unref(layout->boxes);
    g_ptr_array_unref(layout->modules);
    g_hash_table_unref(layout->by_name);
    g_free(layout);
}

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double a = (from >> shift) & 0xff, b = (to >> shift) & 0xff;
        colour |= (uint32_t)lround(a + (b - a) * part) << shift;
    }
    return colour;
}

uint32_t flame_module_colour(const struct flame_layout *layout, const char *module)
{
    const struct flame_module *found = g_hash_table_lookup(layout->by_name, module);
    return found && found->rank < FLAME_COLOURED_MODULES ? palette[found->rank] : FLAME_NEUTRAL;
}

/* More or less green for each class or namespace, which sets the parts of one module apart. */
static uint32_t tint(uint32_t colour, const char *label)
{
    const char *scope_end = g_strrstr_len(label, (gssize)strcspn(label, "<"), "::");
    if (!scope_end)
        return colour;
    g_autofree char *scope = g_strndup(label, (size_t)(scope_end - label));
    int green = (int)(colour >> 8 & 0xff);
    green += ((int)(g_str_hash(scope) % TINTS) - TINTS / 2) * TINT_STEP;
    return (colour & 0xff00ff) | (uint32_t)CLAMP(green, 0, 0xff) << 8;
}

uint32_t flame_box_colour(const struct flame_layout *layout, const struct flame_box *box)
{
    int64_t total = layout->view->metrics[0].total[box->node];
    if (!box->weight)
        return FLAME_NEUTRAL;
    if (layout->view->compared)
        return blend(FLAME_NEUTRAL, total > 0 ? FLAME_GROWN : FLAME_SHRUNK,
                     (double)view_magnitude(total) / (double)box->weight);
    const struct view_frame *frame = view_frame_of(layout->view, box->node);
    /* A shade for each name tells neighbours apart. Without modules, names pick the colour too. */
    unsigned hash = g_str_hash(frame->label);
    uint32_t colour = layout->modules->len || !box->node
                          ? flame_module_colour(layout, frame->module)
                          : palette[hash % FLAME_COLOURED_MODULES];
    return blend(tint(colour, frame->label), 0xffffff, 0.05 * (hash % SHADES));
}
