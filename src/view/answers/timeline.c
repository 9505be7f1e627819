/* A profile over time: by its largest sites, or by bucket. */
#include "view/answers/writers.h"
#include "view/catalogue.h"
#include "view/course.h"
#include "view/json.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    TIMELINE_MOMENTS = 250,
    FEWEST_SNAPSHOTS = 16,
    MOST_SNAPSHOTS = 1000,
    /* The time goes with the nodes and rows that are read. So of large snapshots, fewer are shown.
     */
    MOST_NODES = 4000000,
    NAME_WIDTH = 60,
};

static size_t choose_length(const struct question *question)
{
    const struct recording *recording = subject_recordings(question->subject)->pdata[0];
    if (!recording_is_series(recording))
        return TIMELINE_MOMENTS;
    size_t nodes = 1;
    for (size_t i = 0; i < recording->profiles->len; i++)
        nodes += g_array_index(recording->profiles, struct profile, i).nodes.count;
    for (size_t i = 0; i < recording->trees->len; i++)
        nodes += g_array_index(recording->trees, struct tree, i).parents.count;
    size_t length = (size_t)MOST_NODES * recording->snapshots->len / nodes;
    return CLAMP(length, FEWEST_SNAPSHOTS, MOST_SNAPSHOTS);
}

static void append_moments(GString *text, const char *metric, enum unit unit,
                           const struct view_snapshot *moments, size_t count)
{
    json_append_string(text, "{\"series_metric\":", metric);
    json_append_string(text, ",\"series_unit\":", unit_name(unit));
    g_string_append(text, ",\"moments\":[");
    for (size_t i = 0; i < count; i++) {
        json_append_value(text, i ? ",{\"time\":" : "{\"time\":", moments[i].time);
        json_append_value(text, ",\"snapshot\":", moments[i].number ?: METRIC_UNKNOWN);
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

static void append_site(GString *text, const struct view *sites, uint32_t node)
{
    bool is_group = sites_is_group(sites, node);
    uint32_t site = is_group ? node : sites_site_of(sites, node);
    const struct view_frame *frame = view_frame_of(sites, site);
    g_autofree char *group = sites_describe_group(sites, is_group ? 0 : sites->nodes[site].parent);
    g_autofree char *name = style_name(frame->name, NAME_WIDTH);
    g_autofree char *callers = site_describe_path(sites, site, node, NAME_WIDTH);
    g_autofree char *label = g_strconcat(group, name, callers, NULL);
    g_autofree char *place = style_place(frame, NAME_WIDTH);
    json_append_string(text, "{\"name\":", label);
    json_append_string(text, ",\"place\":", place);
    json_append_string(text, ",\"focus\":", view_frame_of(sites, node)->name);
}

gboolean timeline_answer(const struct question *question, struct output *output, GError **error)
{
    CLEARED(query) query;
    if (!question_read_query(question, &query, error))
        return FALSE;
    query.series_length = choose_length(question);
    query.follows_timelines = true;
    OWNED(course) course = course_new(&query, error);
    if (!course)
        return FALSE;
    GString *text = output->text;
    const GArray *series = course->selection->series;
    const struct metric *metric =
        course->selection->followed ?: &g_array_index(course->selection->metrics, struct metric, 0);
    append_moments(text, metric->name, metric->unit, (const void *)series->data, series->len);
    g_string_append(text, ",\"sites\":[");
    for (size_t band = 0; band <= course->count; band++) {
        if (band < course->count)
            append_site(text, course->sites, course->nodes[band]);
        else
            g_string_append(text, "{\"name\":\"the rest\",\"place\":\"\",\"focus\":null");
        g_string_append(text, ",\"series\":[");
        for (size_t i = 0; i < series->len; i++)
            json_append_value(text, i ? "," : "", course->values[band * series->len + i]);
        g_string_append(text, band < course->count ? "]}," : "]}]}");
    }
    return TRUE;
}

static void append_buckets(GString *text, const struct view *view)
{
    const struct view_metric *followed =
        view->snapshot_count ? view_series(view, 0) : view->metrics;
    append_moments(text, followed->name, followed->unit, view->snapshots, view->snapshot_count);
    json_append_string(text, ",\"metric\":", view->metrics[0].name);
    json_append_string(text, ",\"unit\":", unit_name(view->metrics[0].unit));
    json_append_flag(text, ",\"compared\":", view->compared);
    g_string_append(text, ",\"buckets\":[");
    g_autofree bool *filled = view_find_filled(view);
    g_autofree int64_t *places = g_new(int64_t, view->node_count);
    /* In the order of the rules, so that a bucket keeps its row and colour at every moment. */
    OWNED(view_walk) walk = view_walk_new(view, VIEW_UNSORTED);
    for (int64_t count = 0; view_walk_next(walk);) {
        uint32_t node = walk->node;
        if (walk->leaving || !filled[node])
            continue;
        places[node] = count++;
        json_append_string(text,
                           node ? ",{\"name\":" : "{\"name\":", view_frame_of(view, node)->name);
        json_append_value(text,
                          ",\"parent\":", node ? places[view->nodes[node].parent] : METRIC_UNKNOWN);
        json_append_value(text, ",\"total\":", view->metrics[0].total[node]);
        json_append_series(text, view, node);
        g_string_append_c(text, '}');
    }
    g_string_append(text, "]}");
}

gboolean buckets_answer(const struct question *question, struct output *output, GError **error)
{
    const GPtrArray *recordings = subject_recordings(question->subject);
    const char *builtin = catalogue_has_mappings(recordings) ? "linux" : "heuristic";
    OWNED(rules) usual = NULL;
    if (!question->rules)
        usual = catalogue_load_own_rules(recordings) ?: rules_load(builtin, error);
    struct question ruled = *question;
    ruled.rules = question->rules ?: usual;
    struct view_needs needs = {.series_length = choose_length(question), .follows_timelines = true};
    OWNED(held_view) held = ruled.rules ? question_view(&ruled, needs, error) : NULL;
    if (held)
        append_buckets(output->text, held->view);
    return held != NULL;
}

/* Of timelines, the page asks only for the profile and metric that they follow. */
void timeline_list(const struct question *question, struct askings *askings)
{
    const struct recording *recording = subject_recordings(question->subject)->pdata[0];
    const struct timeline *first = (const struct timeline *)recording->timelines->data;
    if (recording_is_series(recording) ||
        (recording->timelines->len && question_is_about(question, "profile", first->profile) &&
         question_is_about(question, "metric", first->metric)))
        askings_add(askings, NULL);
}

void buckets_list(const struct question *question, struct askings *askings)
{
    const struct recording *recording = subject_recordings(question->subject)->pdata[0];
    if (!recording_is_go(recording) && !recording_is_waits(recording))
        askings_add(askings, NULL);
}
