/* The addresses that a page without a server asks for. */
#include <stdarg.h>
#include <string.h>

#include "base/compare.h"
#include "view/answers/cache.h"
#include "view/catalogue.h"

struct askings {
    GArray *list;
    const struct answer *answer;
    const struct parameters *fixed;
    const char *profile, *metric; /* NULL unless the answer is listed for each */
    bool of_one_view;
    batch_taker *take;
    void *context;
    size_t done, total;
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
    g_ptr_array_sort(pairs, compare_texts);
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

static void list_answers(const struct question *question, struct askings *askings)
{
    for (const struct answer *answer = answers; answer->name; answer++) {
        askings->answer = answer;
        if (answer->list && answer->for_each_metric == (askings->metric != NULL) &&
            answer->has_one_view == askings->of_one_view)
            answer->list(question, askings);
    }
}

static void list_for_metric(struct question question, struct askings *askings, const char *metric)
{
    OWNED(parameters) parameters = parameters_copy(askings->fixed);
    parameters_add(parameters, "profile", askings->profile);
    parameters_add(parameters, "metric", askings->metric = metric);
    question.parameters = parameters;
    list_answers(&question, askings);
}

static void end_batch(const struct question *question, struct askings *askings)
{
    askings->take(askings->context, askings->list, askings->done, askings->total);
    g_array_set_size(askings->list, 0);
    cache_forget(question->subject);
}

static void list_for_profile(const struct question *question, struct askings *askings)
{
    g_autoptr(GArray) list =
        catalogue_measured_metrics(subject_recordings(question->subject), askings->profile);
    askings->total = list->len;
    askings->of_one_view = false;
    for (askings->done = 0; askings->done < list->len; askings->done++) {
        list_for_metric(*question, askings, g_array_index(list, struct metric, askings->done).name);
        end_batch(question, askings);
    }
    askings->of_one_view = true;
    for (size_t i = 0; i < list->len; i++)
        list_for_metric(*question, askings, g_array_index(list, struct metric, i).name);
    end_batch(question, askings);
}

static void asking_clear(void *item)
{
    struct asking *asking = item;
    g_free(asking->address);
    parameters_free(asking->parameters);
}

void answers_list_askings(const struct question *question, batch_taker *take, void *context)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct asking));
    g_array_set_clear_func(list, asking_clear);
    struct askings askings = {
        .list = list, .fixed = question->parameters, .take = take, .context = context};
    list_answers(question, &askings);
    end_batch(question, &askings);
    g_autoptr(GPtrArray) profiles = catalogue_profiles(subject_recordings(question->subject));
    for (size_t i = 0; i < profiles->len; i++) {
        askings.profile = profiles->pdata[i];
        list_for_profile(question, &askings);
    }
}
