/* A parser's bad output does its harm later, so whatever was accepted is shown. */
#include "fuzz.h"
#include "view/answers/answers.h"
#include "view/format.h"
#include "view/options.h"
#include "view/overview.h"

/* These start dot, or read the files that the recording names. */
static bool reaches_outside(const char *name)
{
    return g_strv_contains((const char *[]){"graph", "html", "tar", NULL}, name);
}

static void choose_profile(struct parameters *options, const struct recording *recording)
{
    if (!recording->profiles->len || !fuzz_choose(4))
        return;
    const struct profile *profile =
        &g_array_index(recording->profiles, struct profile, fuzz_choose(recording->profiles->len));
    parameters_add(options, "profile", profile->name);
    size_t metric = fuzz_choose(profile->metrics->len + 1);
    if (metric < profile->metrics->len)
        parameters_add(options, "metric",
                       g_array_index(profile->metrics, struct profile_metric, metric).name);
}

static struct parameters *choose_options(const struct recording *recording)
{
    static const char *const extras[][2] = {
        {"lines", ""},  {"at", "20ms"},  {"hide", "a"},      {"snapshot", "1"},
        {"focus", "e"}, {"ignore", "m"}, {"by-machine", ""}, {"base_snapshot", "1"},
    };
    struct parameters *options = parameters_new();
    choose_profile(options, recording);
    size_t extra = fuzz_choose(2 * G_N_ELEMENTS(extras));
    if (extra < G_N_ELEMENTS(extras))
        parameters_add(options, extras[extra][0], extras[extra][1]);
    return options;
}

/* It sets up the query as cli/showing.c does. */
static void write_format(const GPtrArray *recordings, const struct parameters *options,
                         const struct rules *rules, struct output *output)
{
    size_t count = 1;
    while (formats[count].name)
        count++;
    const struct format *format = &formats[fuzz_choose(count)];
    CLEARED(query) query = {0};
    if (reaches_outside(format->name) || !view_options_read(options, &query, NULL) ||
        (format->dumps_heap &&
         (rules || query.shown.at_time || query.base.snapshot || parameters_get(options, "hide") ||
          parameters_get(options, "lines"))))
        return;
    query.shown.recordings = recordings;
    query.base.recordings = query.base.snapshot ? recordings : NULL;
    query.detail = format->by_address ? VIEW_BY_ADDRESS : query.detail;
    query.all_metrics = query.lean_metrics = format->all_metrics;
    query.rules = rules;
    query.series_length = rules && format->has_series ? SIZE_MAX : 0;
    query.paths.shape = format->path_shape;
    query.paths.needed_by = format->only_files ? format->name : NULL;
    query.profile = query.profile ?: format->all_profiles ? "all" : NULL;
    query.metric = format->dumps_heap ? "live" : query.metric;
    query.with_blocks = format->dumps_heap;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    query.paths.variables = query.paths.allowed = query.paths.targets = none;
    g_autoptr(GError) error = NULL;
    OWNED(view) view = query_run(&query, &error);
    if (view)
        format->write(view, output, &error);
}

static void write_answer(GPtrArray *recordings, const struct parameters *options,
                         const struct rules *rules, struct output *output)
{
    size_t count = 1;
    while (answers[count].name)
        count++;
    const struct answer *answer = &answers[fuzz_choose(count)];
    OWNED(subject) subject = subject_new(recordings);
    g_autoptr(GError) error = NULL;
    if (!reaches_outside(answer->name))
        answer_write(answer, &(struct question){subject, options, .rules = rules}, output, &error);
}

void fuzz_show(GPtrArray *recordings, const struct rules *rules)
{
    if (!recordings->len)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    struct output output = {.text = text, .width = 100};
    g_autoptr(GError) error = NULL;
    if (!rules && !fuzz_choose(3))
        overview_write(recordings, &(struct query){0}, &output, &error);
    OWNED(parameters) options = choose_options(recordings->pdata[0]);
    if (fuzz_choose(2))
        write_answer(recordings, options, rules, &output);
    else
        write_format(recordings, options, rules, &output);
    g_clear_pointer(&output.warnings, g_ptr_array_unref);
}

void fuzz_show_one(struct recording *recording)
{
    g_autoptr(GPtrArray) recordings =
        g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    g_ptr_array_add(recordings, recording);
    fuzz_show(recordings, NULL);
}
