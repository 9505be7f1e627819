#include "view/links.h"

int64_t *view_weigh(const struct view *view)
{
    int64_t *weights = g_new0(int64_t, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        uint32_t parent = view->nodes[node].parent;
        weights[node] = weight_add(weights[node], view_magnitude(view->metrics[0].self[node]));
        weights[parent] = weight_add(weights[parent], weights[node]);
    }
    return weights;
}

static bool totals_are_weights(const struct view *view)
{
    int64_t signs = view->metrics[0].total[0];
    for (uint32_t node = 1; node < view->node_count; node++)
        signs |= view->metrics[0].self[node];
    return signs >= 0;
}

struct view_links *view_links_new(const struct view *view)
{
    struct view_links *links = g_new(struct view_links, 1);
    int64_t *own = totals_are_weights(view) ? NULL : view_weigh(view);
    *links = (struct view_links){
        .walk = view_walk_new(view, VIEW_UNSORTED),
        .weights = own ?: view->metrics[0].total,
        .own_weights = own,
        .size = view->node_count * (2 * sizeof(uint32_t) + (own ? sizeof *own : 0)),
    };
    return links;
}

void view_links_free(struct view_links *links)
{
    view_walk_free(links->walk);
    g_free(links->own_weights);
    g_free(links);
}
