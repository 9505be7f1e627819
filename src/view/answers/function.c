/* The answer `function`: who calls one, and what it calls. */
#include "base/error.h"
#include "view/answers/frames.h"
#include "view/answers/tally.h"
#include "view/answers/writers.h"
#include "view/functions.h"
#include "view/json.h"

enum {
    MOST_NEIGHBOURS = 200,
    FUNCTIONS_OF_A_FILE = 12, /* by self, and as many by total */
};

static void append_neighbours(GString *text, const struct held_view *held, uint32_t frame,
                              bool are_callers)
{
    const char *key = are_callers ? "caller" : "callee";
    const GPtrArray *calls = tallies_of(held)->calls;
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (size_t i = 0; i < calls->len; i++) {
        const struct call *call = calls->pdata[i];
        struct function function = {&held->view->frames[are_callers ? call->caller : call->callee],
                                    .total = call->tally.total};
        if (function.total && frame == (are_callers ? call->callee : call->caller))
            g_array_append_val(ranked, function);
    }
    functions_sort(ranked);
    g_string_append_printf(text, ",\"%s_count\":%u,\"%ss\":[", key, ranked->len, key);
    for (size_t i = 0; i < MIN(ranked->len, MOST_NEIGHBOURS); i++) {
        const struct function *function = &g_array_index(ranked, struct function, i);
        frame_open_json(g_string_append(text, i ? "," : ""), function->frame);
        json_append_value(text, ",\"total\":", function->total);
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

gboolean function_answer(const struct question *question, struct output *output, GError **error)
{
    if (parameters_get(question->parameters, "lines"))
        return fail(error, ERROR_USAGE, "a function's lines are in the answer 'source'");
    OWNED(held_view) held = question_view(question, (struct view_needs){0}, error);
    g_autofree bool *marked = held ? frames_mark_named(question, held->view, error) : NULL;
    if (!marked)
        return FALSE;
    const struct view *view = held->view;
    const struct tally *tallies = tallies_of(held)->frames;
    GString *text = output->text;
    json_open_view(text, view);
    json_append_flag(text, ",\"compared\":", view->compared);
    g_string_append(text, ",\"function\":");
    uint32_t frame = 1;
    while (frame < view->frame_count && !marked[frame])
        frame++;
    if (frame < view->frame_count) {
        frame_open_json(text, &view->frames[frame]);
        json_append_value(text, ",\"self\":", tallies[frame].self);
        json_append_value(text, ",\"total\":", tallies[frame].total);
    }
    g_string_append(text, frame < view->frame_count ? "}" : "null");
    append_neighbours(text, held, frame, true);
    append_neighbours(text, held, frame, false);
    g_string_append_c(text, '}');
    return TRUE;
}

void function_list(const struct question *question, struct askings *askings)
{
    OWNED(held_view) held = question_view(question, (struct view_needs){0}, NULL);
    if (!held || held->view->files)
        return;
    g_autoptr(GArray) ranked = tallies_rank_functions(held);
    functions_keep_largest(ranked, FUNCTIONS_OF_A_FILE);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < ranked->len; i++) {
        const struct view_frame *frame = g_array_index(ranked, struct function, i).frame;
        if (g_hash_table_add(listed, (void *)frame))
            askings_add(askings, "function", frame->name, NULL);
    }
}
