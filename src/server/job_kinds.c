#include "server/job_kinds.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"
#include "heap/collector.h"
#include "jobs/attach_job.h"
#include "jobs/snapshot_job.h"
#include "view/json.h"
#include "waits/collector.h"

#define USUAL_FIELDS "kind host pid start tree"
#define HOUR (3600 * SECOND)
#define NONE METRIC_UNKNOWN

static gboolean take_snapshots(const struct job_order *order, const struct job_means *means,
                               struct job_result *result, GError **error)
{
    struct snapshot_job job = {
        .machine = means->machine,
        .words = means->words,
        .tree = order->tree,
        .needs_only_notes = true,
        .path = means->path,
        .interval = order->interval,
        .count = order->count,
        .cancel_fd = means->cancel_fd,
        .options.pause = true,
        .progress = means->progress,
    };
    return snapshot_job_run(&job, result, error);
}

static gboolean attach(const struct collector_type *collector, const void *options,
                       const struct job_order *order, const struct job_means *means,
                       struct job_result *result, GError **error)
{
    struct attach_job job = {
        .collector = collector,
        .options = options,
        .words = means->words,
        .tree = order->tree,
        .path = means->path,
        .duration = order->duration,
        .cancel_fd = means->cancel_fd,
        .warn = means->warn,
        .progress = means->progress,
    };
    return attach_job_run(&job, result, error);
}

static gboolean record_waits(const struct job_order *order, const struct job_means *means,
                             struct job_result *result, GError **error)
{
    return attach(&waits_collector, &(struct wait_options){.mode = WAIT_MODE_AUTO}, order, means,
                  result, error);
}

static gboolean track_heap(const struct job_order *order, const struct job_means *means,
                           struct job_result *result, GError **error)
{
    return attach(&heap_collector, &(struct heap_options){0}, order, means, result, error);
}

static const struct job_kind kinds[] = {
    {"snapshot",
     "snapshot",
     "",
     {.interval = NONE, .count = 1, .duration = NONE},
     take_snapshots,
     false},
    {"series",
     "snapshot",
     "interval count",
     {.interval = SECOND, .count = 10, .duration = NONE},
     take_snapshots,
     false},
    {"waits",
     "waits",
     "duration",
     {.interval = NONE, .count = NONE, .duration = 5 * SECOND},
     record_waits,
     true},
    {"heap",
     "heap",
     "duration",
     {.interval = NONE, .count = NONE, .duration = 10 * SECOND},
     track_heap,
     true},
};

static const struct amount_field {
    const char *name;
    size_t offset;
    enum unit unit;
    int64_t least, most;
} amounts[] = {
    {"pid", offsetof(struct job_order, pid), UNIT_COUNT, 1, INT_MAX},
    {"start", offsetof(struct job_order, start_ticks), UNIT_COUNT, 0, INT64_MAX},
    {"interval", offsetof(struct job_order, interval), UNIT_NANOSECONDS, 10 * MILLISECOND, HOUR},
    {"count", offsetof(struct job_order, count), UNIT_COUNT, 1, 10000},
    {"duration", offsetof(struct job_order, duration), UNIT_NANOSECONDS, 10 * MILLISECOND, HOUR},
};

static const struct job_kind *find_kind(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(kinds[i].name, name))
            return &kinds[i];
        g_ptr_array_add(names, (void *)kinds[i].name);
    }
    fail_unknown(error, "kind", name, names);
    return NULL;
}

gboolean job_kind_check_machine(const struct job_kind *kind, const struct machine *machine,
                                GError **error)
{
    return !kind->is_local || !machine_host(machine) ||
           fail(error, ERROR_USAGE,
                "a %s job attaches to the process, which works only on the server's own machine; "
                "take snapshots, or run proclens on %s",
                kind->name, machine_host(machine));
}

void job_kinds_append(GString *json, const struct machine *machine)
{
    g_string_append_c(json, '[');
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(kinds); i++)
        if (job_kind_check_machine(&kinds[i], machine, NULL))
            json_append_string(json, count++ ? "," : "", kinds[i].name);
    g_string_append_c(json, ']');
}

static gboolean check_names(const json_t *json, const struct job_kind *kind, GError **error)
{
    g_autofree char *known = g_strconcat(USUAL_FIELDS " ", kind->fields, NULL);
    g_autofree char *what = g_strdup_printf("field of a %s job", kind->name);
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)json, name,
                        value) if (!check_known(error, what, name, known)) return FALSE;
    return TRUE;
}

static gboolean read_amount(const json_t *json, const struct amount_field *field,
                            struct job_order *order, GError **error)
{
    int64_t *value = G_STRUCT_MEMBER_P(order, field->offset);
    if (json_is_integer(json))
        *value = json_integer_value(json);
    else if (!json_is_string(json))
        return fail(error, ERROR_USAGE, "it is neither a whole number nor a text");
    else if (!unit_parse(field->unit, json_string_value(json), value, error))
        return FALSE;
    return (*value >= field->least && *value <= field->most) ||
           fail(error, ERROR_USAGE, "%s is not from %s to %s",
                unit_format(field->unit, *value).text, unit_format(field->unit, field->least).text,
                unit_format(field->unit, field->most).text);
}

gboolean job_order_read(const json_t *json, struct job_order *order, GError **error)
{
    const struct job_kind *kind =
        find_kind(json_string_value(json_object_get(json, "kind")) ?: "", error);
    if (!kind || !check_names(json, kind, error))
        return FALSE;
    const json_t *tree = json_object_get(json, "tree"), *host = json_object_get(json, "host");
    if (tree && !json_is_boolean(tree))
        return fail(error, ERROR_USAGE, "tree: it is neither true nor false");
    if (host && !json_is_string(host))
        return fail(error, ERROR_USAGE, "host: it is not a text");
    *order = kind->defaults;
    order->kind = kind;
    order->start_ticks = METRIC_UNKNOWN;
    order->tree = json_is_true(tree);
    for (const struct amount_field *field = amounts; field < amounts + G_N_ELEMENTS(amounts);
         field++) {
        const json_t *value = json_object_get(json, field->name);
        if (value && !read_amount(value, field, order, error)) {
            g_prefix_error(error, "%s: ", field->name);
            return FALSE;
        }
    }
    return order->pid || fail(error, ERROR_USAGE, "a job needs a pid");
}
