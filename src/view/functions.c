#include "view/functions.h"

#include <string.h>

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    if (view_magnitude(a->self) != view_magnitude(b->self))
        return view_magnitude(a->self) > view_magnitude(b->self) ? -1 : 1;
    if (view_magnitude(a->total) != view_magnitude(b->total))
        return view_magnitude(a->total) > view_magnitude(b->total) ? -1 : 1;
    return strcmp(a->frame->label, b->frame->label);
}

GArray *functions_rank(const struct view *view)
{
    const struct view_metric *metric = &view->metrics[0];
    g_autofree struct function *functions = g_new0(struct function, view->frame_count);
    g_autofree uint32_t *on_path = g_new0(uint32_t, view->frame_count);
    OWNED(view_walk) walk = view_walk_new(view, VIEW_UNSORTED);
    while (view_walk_next(walk)) {
        uint32_t frame = view->nodes[walk->node].frame;
        struct function *function = &functions[frame];
        if (walk->leaving) {
            on_path[frame]--;
            continue;
        }
        function->self = metric_add(function->self, metric->self[walk->node]);
        if (on_path[frame]++ == 0)
            function->total = metric_add(function->total, metric->total[walk->node]);
    }
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (uint32_t frame = 1; frame < view->frame_count; frame++) {
        functions[frame].frame = &view->frames[frame];
        if (functions[frame].self || functions[frame].total)
            g_array_append_val(ranked, functions[frame]);
    }
    g_array_sort(ranked, compare_functions);
    return ranked;
}
