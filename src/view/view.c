#include "view/view.h"

#include <string.h>

#include "view/files/set.h"

void view_free(struct view *view)
{
    for (size_t i = 0; i < view_column_count(view); i++) {
        g_free(view->metrics[i].self);
        g_free(view->metrics[i].total);
    }
    g_free(view->metrics);
    g_free(view->snapshots);
    g_free(view->title);
    g_free(view->frames);
    g_free(view->nodes);
    g_clear_pointer(&view->files, file_set_free);
    g_clear_pointer(&view->notes, g_array_unref);
    g_clear_pointer(&view->text, g_string_chunk_free);
    g_free(view);
}

const struct view_metric *view_find_metric(const struct view *view, const char *name)
{
    for (size_t i = 0; i < view->metric_count; i++)
        if (g_str_equal(view->metrics[i].name, name))
            return &view->metrics[i];
    return NULL;
}

int64_t view_total(const struct view *view, const char *metric, uint32_t node)
{
    const struct view_metric *found = view_find_metric(view, metric);
    return found ? found->total[node] : METRIC_UNKNOWN;
}

int64_t view_self(const struct view *view, const char *metric, uint32_t node)
{
    const struct view_metric *found = view_find_metric(view, metric);
    return found ? found->self[node] : METRIC_UNKNOWN;
}

bool *view_find_filled(const struct view *view)
{
    bool *filled = g_new0(bool, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        for (size_t i = 0; i < view_column_count(view); i++)
            filled[node] |= view->metrics[i].self[node] != 0;
        filled[view->nodes[node].parent] |= filled[node];
    }
    filled[0] = true;
    return filled;
}

bool view_has_note(const struct view *view, enum note_kind kind)
{
    for (size_t i = 0; i < view->notes->len; i++)
        if (g_array_index(view->notes, struct view_note, i).kind == kind)
            return true;
    return false;
}

const char *view_note_kind_name(enum note_kind kind)
{
    return kind == NOTE_INCOMPLETE ? "incomplete" : kind == NOTE_ESTIMATED ? "estimated" : "note";
}

static int compare_nodes(const void *left, const void *right, void *totals)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int64_t first = view_magnitude(((const int64_t *)totals)[a]);
    int64_t second = view_magnitude(((const int64_t *)totals)[b]);
    return (first < second) - (first > second);
}

GArray *view_rank_children(const struct view *view, uint32_t parent, const int64_t *totals)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t node = parent + 1; node < view->node_count; node++)
        if (view->nodes[node].parent == parent && view_magnitude(totals[node]))
            g_array_append_val(children, node);
    g_array_sort_with_data(children, compare_nodes, (void *)totals);
    return children;
}

GArray *view_rank_nodes(const struct view *view, const int64_t *values, size_t limit, size_t *count)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    int64_t least = 0;
    *count = 0;
    for (uint32_t node = 1; node < view->node_count; node++) {
        *count += view_magnitude(values[node]) > 0;
        if (view_magnitude(values[node]) > least)
            g_array_append_val(nodes, node);
        if (nodes->len < 2 * limit && node + 1 < view->node_count)
            continue;
        g_array_sort_with_data(nodes, compare_nodes, (void *)values);
        if (nodes->len < limit)
            break;
        least = view_magnitude(values[g_array_index(nodes, uint32_t, limit - 1)]);
        g_array_set_size(nodes, (guint)limit);
    }
    return nodes;
}

uint32_t view_find_child(const struct view *view, uint32_t parent, const char *name)
{
    for (uint32_t node = parent + 1; node < view->node_count; node++)
        if (view->nodes[node].parent == parent &&
            g_str_equal(view_frame_of(view, node)->name, name))
            return node;
    return 0;
}

static int compare_labels(const void *left, const void *right, void *view)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(view_frame_of(view, a)->label, view_frame_of(view, b)->label);
    return order ? order : (a > b) - (a < b);
}

static int compare_totals(const void *left, const void *right, void *view)
{
    const int64_t *total = ((const struct view *)view)->metrics[0].total;
    int64_t a = view_magnitude(total[*(const uint32_t *)left]);
    int64_t b = view_magnitude(total[*(const uint32_t *)right]);
    return a != b ? (a < b) - (a > b) : compare_labels(left, right, view);
}

static void sort_children(struct view_walk *walk, uint32_t parent, enum view_order order,
                          uint32_t *children)
{
    size_t count = 0;
    for (uint32_t child = walk->first_child[parent]; child; child = walk->next_sibling[child])
        children[count++] = child;
    qsort_r(children, count, sizeof *children,
            order == VIEW_ALPHABETICAL ? compare_labels : compare_totals, (void *)walk->view);
    uint32_t *link = &walk->first_child[parent];
    for (size_t i = 0; i < count; i++) {
        *link = children[i];
        link = &walk->next_sibling[children[i]];
    }
    *link = 0;
}

struct view_walk *view_walk_new(const struct view *view, enum view_order order)
{
    struct view_walk *walk = g_new(struct view_walk, 1);
    *walk = (struct view_walk){
        .view = view,
        .first_child = g_new0(uint32_t, view->node_count),
        .next_sibling = g_new0(uint32_t, view->node_count),
    };
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        uint32_t *first = &walk->first_child[view->nodes[node].parent];
        walk->next_sibling[node] = *first;
        *first = node;
    }
    /* Siblings have different frames, so no node has more children than there are frames. */
    g_autofree uint32_t *children = g_new(uint32_t, view->frame_count);
    for (uint32_t node = 0; order != VIEW_UNSORTED && node < view->node_count; node++)
        if (walk->next_sibling[walk->first_child[node]])
            sort_children(walk, node, order, children);
    return walk;
}

void view_walk_free(struct view_walk *walk)
{
    g_free(walk->first_child);
    g_free(walk->next_sibling);
    g_free(walk);
}

bool view_walk_next(struct view_walk *walk)
{
    if (!walk->started) {
        walk->started = true;
    } else if (!walk->leaving) {
        uint32_t child = walk->skipping ? 0 : walk->first_child[walk->node];
        walk->leaving = !child;
        if (child) {
            walk->node = child;
            walk->depth++;
        }
    } else if (walk->node == 0) {
        return false;
    } else if (walk->next_sibling[walk->node]) {
        walk->node = walk->next_sibling[walk->node];
        walk->leaving = false;
    } else {
        walk->node = walk->view->nodes[walk->node].parent;
        walk->depth--;
    }
    walk->skipping = false;
    return true;
}
