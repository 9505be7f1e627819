#include "view/functions.h"

#include <string.h>

#include "profile/roles.h"
#include "view/catalogue.h"

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    if (view_magnitude(a->self) != view_magnitude(b->self))
        return view_magnitude(a->self) > view_magnitude(b->self) ? -1 : 1;
    if (view_magnitude(a->total) != view_magnitude(b->total))
        return view_magnitude(a->total) > view_magnitude(b->total) ? -1 : 1;
    return strcmp(a->frame->label, b->frame->label);
}

void functions_sort(GArray *functions)
{
    g_array_sort(functions, compare_functions);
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
    functions_sort(ranked);
    return ranked;
}

static int is_plumbing(const struct function *function)
{
    const struct view_frame *frame = function->frame;
    return !function->self &&
           (frame->kind == FRAME_LABEL || is_system_code(frame->name, frame->module, frame->file));
}

static int compare_plumbing(const void *first, const void *second)
{
    return is_plumbing(first) - is_plumbing(second);
}

GArray *functions_rank_for_people(const struct view *view)
{
    GArray *ranked = functions_rank(view, true);
    /* A native wait's own time is in its label, so the program's functions have only totals, and
       would drown among the libc frames that all waits share. The sort is stable. */
    if (recording_is_waits(view->query->shown.recordings->pdata[0]))
        g_array_sort(ranked, compare_plumbing);
    return ranked;
}

static int compare_totals(const void *left, const void *right, void *functions)
{
    int64_t a = view_magnitude(((struct function *)functions)[*(const uint32_t *)left].total);
    int64_t b = view_magnitude(((struct function *)functions)[*(const uint32_t *)right].total);
    return (a < b) - (a > b);
}

void functions_keep_largest(GArray *ranked, size_t count)
{
    if (ranked->len <= count)
        return;
    struct function *functions = (struct function *)ranked->data;
    g_autofree uint32_t *by_total = g_new(uint32_t, ranked->len);
    g_autofree bool *is_large = g_new0(bool, ranked->len);
    for (uint32_t i = 0; i < ranked->len; i++)
        by_total[i] = i;
    g_qsort_with_data(by_total, (int)ranked->len, sizeof *by_total, compare_totals, functions);
    for (size_t i = 0; i < count; i++)
        is_large[by_total[i]] = true;
    for (size_t i = count; i < ranked->len; i++)
        if (is_large[i])
            functions[count++] = functions[i];
    g_array_set_size(ranked, (guint)count);
}
