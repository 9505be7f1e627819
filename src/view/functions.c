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

static void add_tallied(GArray *ranked, const struct view *view, enum kind kind,
                        const struct function *tally)
{
    for (uint32_t frame = 1; tally && frame < view->frame_count; frame++) {
        struct function function = {&view->frames[frame], kind, tally[frame].self,
                                    tally[frame].total};
        if (function.self || function.total)
            g_array_append_val(ranked, function);
    }
}

GArray *functions_rank(const struct view *view, bool whole_files)
{
    const struct view_metric *metric = &view->metrics[0];
    struct function *tallies[KIND_COUNT] = {0};
    g_autofree uint32_t *on_path = g_new0(uint32_t, view->frame_count);
    bool has_kinds = view_has_kinds(view);
    enum kind kind = KIND_NONE;
    OWNED(view_walk) walk = view_walk_new(view, VIEW_UNSORTED);
    while (view_walk_next(walk)) {
        uint32_t frame = view->nodes[walk->node].frame;
        if (walk->leaving) {
            on_path[frame]--;
            continue;
        }
        if (has_kinds && walk->depth == 1)
            kind = kind_find(view->frames[frame].name);
        struct function *tally = tallies[kind] ?: g_malloc0_n(view->frame_count, sizeof *tally);
        tallies[kind] = tally;
        bool is_whole = whole_files && kind == KIND_FILE && walk->depth == 2;
        if (is_whole)
            view_walk_skip_children(walk);
        struct function *function = tally + frame;
        function->self =
            metric_add(function->self, (is_whole ? metric->total : metric->self)[walk->node]);
        if (on_path[frame]++ == 0)
            function->total = metric_add(function->total, metric->total[walk->node]);
    }
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (kind = 0; kind < KIND_COUNT; kind++) {
        add_tallied(ranked, view, kind, tallies[kind]);
        g_free(tallies[kind]);
    }
    g_array_sort(ranked, compare_functions);
    return ranked;
}
