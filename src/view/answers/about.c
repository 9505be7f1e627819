/* What a subject holds, and what the view options choose of it. It builds no view. */
#include <sys/wait.h>

#include "base/text.h"
#include "view/answers/writers.h"
#include "view/builder.h"
#include "view/catalogue.h"
#include "view/json.h"
#include "view/notes.h"
#include "view/rules.h"

static void append_run(GString *text, const GPtrArray *recordings)
{
    const struct recording *first = recordings->pdata[0];
    int status = first->wait_status;
    g_autofree char *title = recordings_title(recordings);
    g_autofree char *command = first->command ? text_shell_command(first->command) : NULL;
    json_append_string(text, "{\"title\":", title);
    json_append_string(text, ",\"recorder\":", first->recorder);
    OWNED(rules) rules = catalogue_load_own_rules(recordings);
    json_append_string(text, ",\"rules\":", rules ? rules->name : NULL);
    json_append_string(text, ",\"command\":", command);
    json_append_string(text,
                       ",\"machine\":", recordings->len == 1 ? recording_machine(first) : NULL);
    json_append_value(text, ",\"status\":",
                      status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : METRIC_UNKNOWN);
    json_append_value(text, ",\"signal\":",
                      status >= 0 && WIFSIGNALED(status) ? WTERMSIG(status) : METRIC_UNKNOWN);
    json_append_value(text, ",\"start_time\":", first->start_time ?: METRIC_UNKNOWN);
    json_append_value(text, ",\"duration\":", first->duration);
}

static void append_notes(GString *text, const struct query *query, const char *profile)
{
    g_autoptr(GArray) notes = notes_gather(&(struct selection){.query = query, .profile = profile});
    json_append_notes(text, notes);
}

static bool has_timeline(const struct recording *recording, const char *profile, const char *metric)
{
    for (size_t i = 0; i < recording->timelines->len; i++) {
        const struct timeline *timeline = &g_array_index(recording->timelines, struct timeline, i);
        if (g_str_equal(timeline->profile, profile) && g_str_equal(timeline->metric, metric))
            return true;
    }
    return false;
}

static void append_metrics(GString *text, const GPtrArray *recordings, const char *profile)
{
    g_autoptr(GArray) list = catalogue_measured_metrics(recordings, profile);
    g_string_append(text, ",\"metrics\":[");
    for (size_t i = 0; i < list->len; i++) {
        const struct metric *metric = &g_array_index(list, struct metric, i);
        json_append_string(text, i ? ",{\"name\":" : "{\"name\":", metric->name);
        json_append_string(text, ",\"unit\":", unit_name(metric->unit));
        json_append_string(text, ",\"meaning\":", metric->meaning);
        json_append_flag(
            text, ",\"has_timeline\":", has_timeline(recordings->pdata[0], profile, metric->name));
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

static void append_profiles(GString *text, const struct query *query)
{
    g_autoptr(GPtrArray) names = catalogue_profiles(query->shown.recordings);
    struct query plain = *query;
    plain.metric = NULL;
    g_string_append(text, ",\"profiles\":[");
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const struct profile_type *type = profile_type_find(name);
        struct metric metric = {0};
        catalogue_choose_metric(&plain, name, &metric, NULL);
        json_append_string(text, i ? ",{\"name\":" : "{\"name\":", name);
        json_append_string(text, ",\"meaning\":", type ? type->meaning : "");
        json_append_flag(text, ",\"of_files\":", file_profiles_parse(name));
        json_append_string(text, ",\"metric\":", metric.name);
        append_metrics(text, query->shown.recordings, name);
        append_notes(text, query, name);
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

static void append_snapshots(GString *text, const struct recording *recording)
{
    g_string_append(text, ",\"snapshots\":[");
    for (uint32_t i = 0; i < recording->snapshots->len; i++) {
        const struct snapshot *snapshot = &g_array_index(recording->snapshots, struct snapshot, i);
        json_append_value(text, i ? ",{\"number\":" : "{\"number\":", i + 1);
        json_append_value(text, ",\"time\":", snapshot->time);
        json_append_string(text, ",\"label\":", snapshot->label);
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

/* A process goes by the name of the last program that it ran. */
static void append_processes(GString *text, const GPtrArray *recordings)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pids = g_ptr_array_new();
    for (size_t i = 0; i < recordings->len; i++) {
        const GArray *images = ((const struct recording *)recordings->pdata[i])->images;
        for (size_t j = 0; j < images->len; j++) {
            const struct image *image = &g_array_index(images, struct image, j);
            if (g_hash_table_insert(names, GINT_TO_POINTER(image->pid), image->name))
                g_ptr_array_add(pids, GINT_TO_POINTER(image->pid));
        }
    }
    g_string_append(text, ",\"processes\":[");
    for (size_t i = 0; i < pids->len; i++) {
        json_append_value(text, i ? ",{\"pid\":" : "{\"pid\":", GPOINTER_TO_INT(pids->pdata[i]));
        json_append_string(text, ",\"name\":", g_hash_table_lookup(names, pids->pdata[i]));
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

static gboolean append_about(GString *text, const struct query *query, GError **error)
{
    const GPtrArray *recordings = query->shown.recordings;
    struct metric metric;
    const char *profile = catalogue_choose_profile(query, error);
    if (!profile || !catalogue_choose_metric(query, profile, &metric, error))
        return FALSE;
    append_run(text, recordings);
    json_append_string(text, ",\"profile\":", profile);
    json_append_string(text, ",\"metric\":", metric.name);
    json_append_string(text, ",\"unit\":", unit_name(metric.unit));
    append_notes(text, query, profile);
    append_profiles(text, query);
    append_snapshots(text, recordings->pdata[0]);
    append_processes(text, recordings);
    g_string_append_c(text, '}');
    return TRUE;
}

gboolean about_answer(const struct question *question, struct output *output, GError **error)
{
    CLEARED(query) query;
    return question_read_query(question, &query, error) &&
           append_about(output->text, &query, error);
}
