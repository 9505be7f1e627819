#include <string.h>

#include "base/error.h"
#include "view/answers/cache.h"
#include "view/catalogue.h"
#include "view/options.h"
#include "view/rules.h"

gboolean question_read_query(const struct question *question, struct query *query, GError **error)
{
    *query = (struct query){.shown.recordings = subject_recordings(question->subject),
                            .rules = question->rules};
    if (!view_options_read(question->parameters, query, error))
        return FALSE;
    if (question->base || query->base.snapshot || query->base.at_time)
        query->base.recordings = subject_recordings(question->base ?: question->subject);
    return TRUE;
}

gboolean question_read_number(const struct question *question, const char *name, size_t most,
                              size_t *number, GError **error)
{
    const char *text = parameters_get(question->parameters, name);
    guint64 read = *number;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, most, &read, NULL))
        return fail(error, ERROR_USAGE, "%s: '%s' is not a number from 1 to %zu", name, text, most);
    *number = read;
    return TRUE;
}

struct order {
    const struct question *question;
    struct view_needs needs;
};

static void build(struct cached_view *cached, const void *context)
{
    const struct order *order = context;
    struct question own = *order->question;
    own.parameters = cached->parameters = parameters_copy(own.parameters);
    struct query *query = &cached->query;
    if (!question_read_query(&own, query, &cached->error))
        return;
    cached->recordings = g_ptr_array_ref((GPtrArray *)query->shown.recordings);
    if (query->base.recordings)
        cached->base_recordings = g_ptr_array_ref((GPtrArray *)query->base.recordings);
    if (order->needs.by_line)
        query->detail = VIEW_BY_LINE;
    query->all_metrics = query->lean_metrics = order->needs.all_metrics;
    query->follows_timelines = order->needs.follows_timelines;
    query->series_length = order->needs.series_length;
    query->paths.shape = order->needs.shape;
    cached->held.view = query_run(query, &cached->error);
    query->rules = NULL;
}

static void append_part(GString *key, const char *name, const char *value)
{
    g_string_append_printf(key, " %s %zu %s", name, strlen(value), value);
}

static void append_rules(GString *key, const struct question *question)
{
    if (question->rules)
        append_part(key, "rules", question->rules->digest ?: question->rules->name);
}

/* A profile or metric is the same view whether it was named or is the default. */
static gboolean append_choice(GString *key, const struct question *question,
                              struct view_needs needs, GError **error)
{
    struct query query;
    struct metric metric;
    const char *profile = question_read_query(question, &query, error)
                              ? catalogue_choose_profile(&query, error)
                              : NULL;
    gboolean chosen = profile && catalogue_choose_metric(&query, profile, &metric, error);
    filter_clear(&query.filter);
    if (!chosen)
        return FALSE;
    append_part(key, "profile", query.profile ?: profile);
    append_part(key, "metric", metric.name);
    if (file_profiles_parse(profile))
        g_string_append_printf(key, " shape %d", needs.shape);
    return TRUE;
}

struct held_view *question_view(const struct question *question, struct view_needs needs,
                                GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%d%d%d %zu", needs.by_line, needs.all_metrics, needs.follows_timelines,
                    needs.series_length);
    if (!append_choice(key, question, needs, error))
        return NULL;
    append_rules(key, question);
    for (const char *const *name = view_option_names; *name; name++) {
        if (g_str_equal(*name, "profile") || g_str_equal(*name, "metric"))
            continue;
        g_autoptr(GPtrArray) values = parameters_get_all(question->parameters, *name);
        for (size_t i = 0; i < values->len; i++)
            append_part(key, *name, values->pdata[i]);
    }
    return cache_hold(question, key->str, build, &(struct order){question, needs}, error);
}

struct text_order {
    const struct question *question;
    const struct answer *answer;
};

static void build_text(struct cached_view *cached, const void *context)
{
    const struct text_order *order = context;
    struct output output = {.text = cached->text = g_string_new(NULL)};
    order->answer->write(order->question, &output, &cached->error);
    g_clear_pointer(&output.warnings, g_ptr_array_unref);
}

gboolean question_write_kept(const struct question *question, const struct answer *answer,
                             struct output *output, GError **error)
{
    const struct parameters *parameters = question->parameters;
    g_autoptr(GString) key = g_string_new(answer->name);
    append_rules(key, question);
    for (size_t i = 0; i < parameters->names->len; i++)
        append_part(key, parameters->names->pdata[i], parameters->values->pdata[i]);
    OWNED(held_view)
    held =
        cache_hold(question, key->str, build_text, &(struct text_order){question, answer}, error);
    if (held)
        g_string_append(output->text, ((const struct cached_view *)held)->text->str);
    return held != NULL;
}
