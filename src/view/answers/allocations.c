/* The stacks that allocate most, and the sizes that were asked for. */
#include "view/answers/stack_frame.h"
#include "view/answers/writers.h"
#include "view/json.h"
#include "view/size_classes.h"

enum {
    USUAL_ROWS = 500,
    MOST_ROWS = 10000,
    DEEPEST_STACK = 512,
};

/* Bytes, and the blocks that they are in. */
static const struct pair {
    const char *bytes, *count;
} pairs[] = {{"live", "live_count"}, {"allocated", "allocations"}};

static struct pair pair_of(const struct view_metric *metric)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(pairs[i].bytes, metric->name) || g_str_equal(pairs[i].count, metric->name))
            return pairs[i];
    return metric->unit == UNIT_BYTES ? (struct pair){metric->name, ""}
                                      : (struct pair){"", metric->name};
}

static void append_amounts(GString *text, int64_t bytes, int64_t count)
{
    bool has_mean = view_magnitude(bytes) && view_magnitude(count) && (bytes > 0) == (count > 0);
    json_append_value(text, "{\"total\":", bytes);
    json_append_value(text, ",\"count\":", count);
    json_append_value(text, ",\"size\":", has_mean ? bytes / count : METRIC_UNKNOWN);
}

/* The frames that the stacks use, each written once. */
struct used_frames {
    uint32_t *places; /* for each frame of the view, its place in the list plus 1 */
    uint32_t count;
    GString *json;
};

static uint32_t use_frame(struct used_frames *used, const struct view *view, uint32_t index)
{
    if (used->places[index])
        return used->places[index] - 1;
    stack_frame_append(g_string_append(used->json, used->count ? "," : ""), &view->frames[index]);
    used->places[index] = ++used->count;
    return used->count - 1;
}

static void append_stacks(GString *text, const struct view *view, const struct view_metric *metric,
                          size_t limit)
{
    size_t count;
    g_autoptr(GArray) largest = view_rank_nodes(view, metric->self, limit, &count);
    g_autofree uint32_t *places = g_new0(uint32_t, view->frame_count);
    g_autoptr(GString) frames = g_string_new(NULL);
    struct used_frames used = {places, 0, frames};
    struct pair pair = pair_of(metric);
    json_append_value(text, "{\"stack_count\":", (int64_t)count);
    json_append_value(text, ",\"total\":", view_total(view, pair.bytes, 0));
    json_append_flag(text, ",\"compared\":", view->compared);
    g_string_append(text, ",\"rows\":[");
    for (size_t i = 0; i < largest->len; i++) {
        uint32_t node = g_array_index(largest, uint32_t, i);
        append_amounts(g_string_append(text, i ? "," : ""), view_self(view, pair.bytes, node),
                       view_self(view, pair.count, node));
        g_string_append(text, ",\"stack\":[");
        for (size_t depth = 0; node && depth < DEEPEST_STACK; node = view->nodes[node].parent)
            json_append_value(text, depth++ ? "," : "",
                              use_frame(&used, view, view->nodes[node].frame));
        json_append_flag(text, "],\"is_cut\":", node);
        g_string_append_c(text, '}');
    }
    g_string_append_printf(text, "],\"frames\":[%s]}", frames->str);
}

static const struct view_needs stack_needs = {.by_line = true, .all_metrics = true};

/* The view of the default metric has the others too, so one build serves them all. */
static struct held_view *hold_shared_view(const struct question *question)
{
    const struct parameters *given = question->parameters;
    if (parameters_get(given, "at") || parameters_get(given, "base_at") ||
        !parameters_get(given, "profile"))
        return NULL;
    OWNED(parameters) parameters = parameters_without(given, "metric");
    struct question plain = *question;
    plain.parameters = parameters;
    return question_view(&plain, stack_needs, NULL);
}

gboolean allocations_answer(const struct question *question, struct output *output, GError **error)
{
    size_t limit = USUAL_ROWS;
    if (!question_read_number(question, "limit", MOST_ROWS, &limit, error))
        return FALSE;
    const char *name = parameters_get(question->parameters, "metric");
    OWNED(held_view) shared = name ? hold_shared_view(question) : NULL;
    const struct view_metric *metric = shared ? view_find_metric(shared->view, name) : NULL;
    OWNED(held_view) own = metric ? NULL : question_view(question, stack_needs, error);
    if (metric)
        append_stacks(output->text, shared->view, metric, limit);
    else if (own)
        append_stacks(output->text, own->view, own->view->metrics, limit);
    return metric || own;
}

void allocations_list(const struct question *question, struct askings *askings)
{
    if (question_is_about(question, "profile", "heap") ||
        question_is_about(question, "profile", "mmap") ||
        question_is_about(question, "profile", "pool"))
        askings_add(askings, NULL);
}

gboolean sizes_answer(const struct question *question, struct output *output, GError **error)
{
    const struct query query = {.shown.recordings = subject_recordings(question->subject),
                                .profile = "sizes",
                                .metric = "allocations",
                                .process = parameters_get(question->parameters, "process"),
                                .machine = parameters_get(question->parameters, "machine"),
                                .all_metrics = true};
    OWNED(view) view = query_run(&query, error);
    if (!view)
        return FALSE;
    GString *text = output->text;
    append_amounts(text, view_total(view, "allocated", 0), view->metrics[0].total[0]);
    g_string_append(text, ",\"rows\":[");
    g_autoptr(GArray) classes = view->metric_count > 1 ? size_classes_list(view) : NULL;
    for (size_t i = 0; classes && i < classes->len; i++) {
        uint32_t node = g_array_index(classes, uint32_t, i);
        append_amounts(g_string_append(text, i ? "," : ""), view->metrics[1].self[node],
                       view->metrics[0].self[node]);
        json_append_string(text, ",\"name\":", view_frame_of(view, node)->name);
        g_string_append_c(text, '}');
    }
    g_string_append(text, "]}");
    return TRUE;
}
