/* The answer `top`: the largest functions, or of a file profile the largest paths. */
#include "view/answers/frames.h"
#include "view/answers/tally.h"
#include "view/answers/writers.h"
#include "view/functions.h"
#include "view/json.h"
#include "view/search.h"

enum {
    DEFAULT_ROWS = 1000,
    MOST_ROWS = 100000,
};

/* Components of one name in different directories are not one thing, so a row is a whole path. */
static GArray *rank_paths(const struct view *view, GPtrArray *owned)
{
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (uint32_t node = 1; node < view->node_count; node++) {
        int64_t self = view->metrics[0].self[node];
        if (!self)
            continue;
        GString *path = g_string_new(view_frame_of(view, node)->label);
        for (uint32_t at = view->nodes[node].parent; at; at = view->nodes[at].parent)
            g_string_prepend(g_string_prepend_c(path, '/'), view_frame_of(view, at)->label);
        if (path->str[0] != '/' && path->str[0] != '[')
            g_string_prepend_c(path, '/');
        struct view_frame *frame = g_memdup2(view_frame_of(view, node), sizeof *frame);
        frame->label = g_string_free(path, FALSE);
        g_ptr_array_add(owned, frame);
        g_ptr_array_add(owned, (char *)frame->label);
        g_array_append_vals(ranked, &(struct function){frame, KIND_NONE, self, self}, 1);
    }
    functions_sort(ranked);
    return ranked;
}

static void keep_matching(GArray *ranked, const struct search *search)
{
    struct function *functions = (struct function *)ranked->data;
    guint kept = 0;
    for (guint i = 0; i < ranked->len; i++)
        if (search_matches(search, functions[i].frame))
            functions[kept++] = functions[i];
    g_array_set_size(ranked, kept);
}

static void append_row(GString *text, const struct function *function)
{
    frame_open_json(text, function->frame);
    if (function->kind)
        json_append_string(text, ",\"memory\":", kinds[function->kind].name);
    json_append_value(text, ",\"self\":", function->self);
    json_append_value(text, ",\"total\":", function->total);
    g_string_append_c(text, '}');
}

gboolean top_answer(const struct question *question, struct output *output, GError **error)
{
    size_t limit = DEFAULT_ROWS;
    if (!question_read_number(question, "limit", MOST_ROWS, &limit, error))
        return FALSE;
    OWNED(held_view) held = question_view(question, (struct view_needs){0}, error);
    if (!held)
        return FALSE;
    const struct view *view = held->view;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) ranked = view->files ? rank_paths(view, owned) : tallies_rank_functions(held);
    OWNED(search) search = search_new(parameters_get(question->parameters, "search"));
    if (search)
        keep_matching(ranked, search);
    GString *text = output->text;
    json_open_view(text, view);
    json_append_flag(text, ",\"compared\":", view->compared);
    json_append_value(text, ",\"count\":", ranked->len);
    functions_keep_largest(ranked, limit);
    g_string_append(text, ",\"functions\":[");
    for (size_t i = 0; i < ranked->len; i++)
        append_row(g_string_append(text, i ? "," : ""), &g_array_index(ranked, struct function, i));
    g_string_append(text, "]}");
    return TRUE;
}
