#include "base/error.h"
#include "view/answers/cache.h"
#include "view/answers/writers.h"
#include "view/options.h"

const struct answer answers[] = {
    {"about", about_answer, .list = askings_add_plain},
    {"flame", flame_answer, .parameters = {"inverted", "zoom", "search", "pixels"},
     .list = flame_list, .for_each_metric = true},
    {"tree", tree_answer, .parameters = {"inverted", "zoom", "search"}},
    {"top", top_answer, .parameters = {"search", "limit"}, .list = askings_add_plain,
     .for_each_metric = true},
    {"function", function_answer, .parameters = {"function"}, .list = function_list,
     .for_each_metric = true},
    {"source", source_answer, .parameters = {"function"}},
    {"graph", graph_answer, "image/svg+xml", .parameters = {"limit"}, .list = graph_list,
     .for_each_metric = true},
    {"overview", overview_answer, .list = askings_add_plain, .is_kept = true},
    {"timeline", timeline_answer, .list = timeline_list, .for_each_metric = true, .is_kept = true},
    {"buckets", buckets_answer, .list = buckets_list, .for_each_metric = true},
    {"allocations", allocations_answer, .parameters = {"limit"}, .list = allocations_list,
     .for_each_metric = true, .has_one_view = true},
    {"sizes", sizes_answer, .list = askings_add_plain, .is_kept = true},
    {"mappings", mappings_answer, .list = askings_add_plain, .is_kept = true},
    {"processes", processes_answer, .list = askings_add_plain, .is_kept = true},
    {"files", files_answer, .parameters = {"number"}, .list = files_list, .is_kept = true},
    {"threads", threads_answer, .list = askings_add_plain, .is_kept = true},
    {"goroutines", goroutines_answer, .list = askings_add_plain, .is_kept = true},
    {0},
};

const struct answer *answer_find(const char *name, GError **error)
{
    for (const struct answer *answer = answers; answer->name; answer++)
        if (g_str_equal(answer->name, name))
            return answer;
    fail(error, ERROR_ABSENT, "a recording has no view named '%s'", name);
    return NULL;
}

static bool knows(const struct answer *answer, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(answer->parameters); i++)
        if (g_strcmp0(answer->parameters[i], name) == 0)
            return true;
    return g_strv_contains(view_option_names, name) || g_str_equal(name, "base") ||
           g_str_equal(name, "rules");
}

gboolean answer_write(const struct answer *answer, const struct question *question,
                      struct output *output, GError **error)
{
    const GPtrArray *names = question->parameters->names;
    for (size_t i = 0; i < names->len; i++)
        if (!knows(answer, names->pdata[i]))
            return fail(error, ERROR_USAGE, "%s has no parameter '%s'", answer->name,
                        (const char *)names->pdata[i]);
    return answer->is_kept ? question_write_kept(question, answer, output, error)
                           : answer->write(question, output, error);
}
