/* The answer `graph`: the SVG of `--format graph`. */
#include "view/answers/writers.h"
#include "view/catalogue.h"
#include "view/format.h"

enum {
    MOST_BOXES = 500
};

gboolean graph_answer(const struct question *question, struct output *output, GError **error)
{
    if (!question_read_number(question, "limit", MOST_BOXES, &output->limit, error))
        return FALSE;
    struct view_needs needs = {.shape = PATHS_FOLDED_TREE};
    OWNED(held_view) held = question_view(question, needs, error);
    return held && graph_write(held->view, output, error);
}

/* Each takes a run of Graphviz, so a file has only those of the metric that it was made
 * for, which is named twice, and of the default ones. */
void graph_list(const struct question *question, struct askings *askings)
{
    struct query query = {.shown.recordings = subject_recordings(question->subject)};
    g_autoptr(GPtrArray) named = parameters_get_all(question->parameters, "metric");
    struct metric usual;
    const char *metric = parameters_get(question->parameters, "metric");
    if ((named->len > 1 && g_ascii_strcasecmp(named->pdata[0], metric) == 0) ||
        (catalogue_choose_metric(&query, parameters_get(question->parameters, "profile"), &usual,
                                 NULL) &&
         g_str_equal(usual.name, metric)))
        askings_add(askings, NULL);
}
