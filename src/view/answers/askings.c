/* The addresses that a page without a server asks for. */
#include <stdarg.h>
#include <string.h>

#include "view/answers/answers.h"
#include "view/catalogue.h"

struct askings {
    GArray *list;
    const struct answer *answer;
    const struct parameters *fixed;
    const char *profile, *metric; /* NULL unless the answer is listed for each */
};

/* As a browser's URLSearchParams does it. */
static char *encode(const char *name, const char *value)
{
    GString *text = g_string_append_c(g_string_new(name), '=');
    for (const char *at = value; *at; at++) {
        if (g_ascii_isalnum(*at) || strchr("*-._ ", *at))
            g_string_append_c(text, *at == ' ' ? '+' : *at);
        else
            g_string_append_printf(text, "%%%02X", (unsigned char)*at);
    }
    return g_string_free(text, FALSE);
}

static int compare_pairs(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_pair(struct asking *asking, GPtrArray *pairs, const char *name, const char *value)
{
    if (!value)
        return;
    parameters_add(asking->parameters, name, value);
    g_ptr_array_add(pairs, encode(name, value));
}

void askings_add(struct askings *askings, ...)
{
    struct asking asking = {askings->answer, NULL, parameters_copy(askings->fixed)};
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    add_pair(&asking, pairs, "profile", askings->profile);
    add_pair(&asking, pairs, "metric", askings->metric);
    va_list words;
    va_start(words, askings);
    for (const char *name; (name = va_arg(words, const char *));)
        add_pair(&asking, pairs, name, va_arg(words, const char *));
    va_end(words);
    g_ptr_array_sort(pairs, compare_pairs);
    GString *address = g_string_new(NULL);
    if (asking.answer != &answers[0])
        g_string_printf(address, "/%s", asking.answer->name);
    for (size_t i = 0; i < pairs->len; i++)
        g_string_append(g_string_append_c(address, i ? '&' : '?'), pairs->pdata[i]);
    asking.address = g_string_free(address, FALSE);
    g_array_append_val(askings->list, asking);
}

void askings_add_plain(const struct question *question G_GNUC_UNUSED, struct askings *askings)
{
    askings_add(askings, NULL);
}

static void list_answers(const struct question *question, struct askings askings)
{
    for (askings.answer = answers; askings.answer->name; askings.answer++)
        if (askings.answer->list && askings.answer->for_each_metric == (askings.metric != NULL))
            askings.answer->list(question, &askings);
}

static void list_for_profile(struct question question, struct askings askings)
{
    g_autoptr(GArray) list =
        catalogue_measured_metrics(subject_recordings(question.subject), askings.profile);
    for (size_t i = 0; i < list->len; i++) {
        askings.metric = g_array_index(list, struct metric, i).name;
        OWNED(parameters) parameters = parameters_copy(askings.fixed);
        parameters_add(parameters, "profile", askings.profile);
        parameters_add(parameters, "metric", askings.metric);
        question.parameters = parameters;
        list_answers(&question, askings);
    }
}

static void asking_clear(void *item)
{
    struct asking *asking = item;
    g_free(asking->address);
    parameters_free(asking->parameters);
}

GArray *answers_list_askings(const struct question *question)
{
    struct askings askings = {.list = g_array_new(FALSE, FALSE, sizeof(struct asking)),
                              .fixed = question->parameters};
    g_array_set_clear_func(askings.list, asking_clear);
    list_answers(question, askings);
    g_autoptr(GPtrArray) profiles = catalogue_profiles(subject_recordings(question->subject));
    for (size_t i = 0; i < profiles->len; i++) {
        askings.profile = profiles->pdata[i];
        list_for_profile(*question, askings);
    }
    return askings.list;
}
