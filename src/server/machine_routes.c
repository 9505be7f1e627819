/* The routes of whole machines. */
#include "server/job_kinds.h"
#include "server/live.h"
#include "view/json.h"

/* All are null without a machine. */
static void append_facts(GString *json, const struct machine *machine)
{
    if (!machine) {
        g_string_append(json,
                        ",\"own_name\":null,\"kernel\":null,\"architecture\":null,"
                        "\"uid\":null,\"sees_sharers\":null,\"is_android\":null,\"jobs\":null");
        return;
    }
    const struct machine_facts *facts = machine_facts(machine);
    json_append_string(json, ",\"own_name\":", machine_name(machine));
    json_append_string(json, ",\"kernel\":", facts->kernel);
    json_append_string(json, ",\"architecture\":", facts->architecture);
    json_append_value(json, ",\"uid\":", (uint32_t)facts->user);
    json_append_flag(json, ",\"sees_sharers\":", facts->frames_visible);
    json_append_flag(json, ",\"is_android\":", facts->is_android);
    job_kinds_append(g_string_append(json, ",\"jobs\":"), machine);
}

/* `trouble` stands in where the device has no failure of its own. */
static void append_device(GString *json, struct hosts *hosts, const struct device *device,
                          const GError *trouble)
{
    struct connection connection = hosts_peek(hosts, device);
    OWNED(machine) machine = connection.machine;
    g_autofree char *failure = connection.failure;
    /* adb's word tells more than "failed" does. */
    bool is_unready = !machine && device->state && !g_str_equal(device->state, "ready");
    json_append_string(json, "{\"host\":", host_name_of(device));
    json_append_string(json, ",\"name\":", device->name);
    json_append_string(json, ",\"kind\":", device->kind);
    json_append_string(json, ",\"address\":", device->address);
    json_append_string(json, ",\"model\":", device->model);
    json_append_flag(json, ",\"is_saved\":", device->is_saved);
    json_append_string(json, ",\"state\":",
                       is_unready ? device->state : connection.state ?: device->state ?: "idle");
    json_append_string(json, ",\"error\":", failure ?: trouble ? trouble->message : NULL);
    append_facts(json, machine);
    g_string_append_c(json, '}');
}

static gboolean get_machines(const struct request *request, struct reply *reply, GError **error)
{
    struct hosts *hosts = request->site->hosts;
    g_autoptr(GError) trouble = NULL;
    g_autoptr(GArray) devices = live_check_parameters(request, "", error)
                                    ? host_names_list(hosts_given(hosts), &trouble, error)
                                    : NULL;
    if (!devices)
        return FALSE;
    for (size_t i = 0; i < devices->len; i++)
        append_device(g_string_append(reply->output.text, i ? ",\n" : "["), hosts,
                      &g_array_index(devices, struct device, i), i ? NULL : trouble);
    g_string_append(reply->output.text, "]\n");
    return TRUE;
}

static gboolean write_machine(const struct request *request G_GNUC_UNUSED,
                              const struct visit *visit, struct reply *reply,
                              GError **error G_GNUC_UNUSED)
{
    json_append_string(reply->output.text, "{\"host\":", visit->name);
    append_facts(reply->output.text, visit->machine);
    g_string_append(reply->output.text, "}\n");
    return TRUE;
}

static gboolean write_stats(const struct request *request, const struct visit *visit,
                            struct reply *reply, GError **error)
{
    GString *json = g_string_append(reply->output.text, "{\"samples\":");
    int64_t count = KEPT_SAMPLES;
    if (!live_read_number(request, "last", KEPT_SAMPLES, &count, error) ||
        !watch_append_samples(visit->watch, count, json, error))
        return FALSE;
    json_append_value(json, ",\n\"survey_interval\":", watch_survey_interval(visit->watch));
    g_string_append(json, "}\n");
    return TRUE;
}

static gboolean write_processes(const struct request *request, const struct visit *visit,
                                struct reply *reply, GError **error)
{
    int64_t with_pages = 0;
    if (!live_read_number(request, "pss", 1, &with_pages, error))
        return FALSE;
    watch_append_processes(visit->watch, with_pages, reply->output.text);
    return TRUE;
}

static gboolean get_machine(const struct request *request, struct reply *reply, GError **error)
{
    return live_run(request, "", write_machine, reply, error);
}

static gboolean get_stats(const struct request *request, struct reply *reply, GError **error)
{
    return live_run(request, "last", write_stats, reply, error);
}

static gboolean get_processes(const struct request *request, struct reply *reply, GError **error)
{
    return live_run(request, "pss", write_processes, reply, error);
}

const struct route machine_routes[] = {
    {"GET", "/api/machines", get_machines, BODY_NONE, 0},
    {"GET", "/api/machine", get_machine, BODY_NONE, 0},
    {"GET", "/api/stats", get_stats, BODY_NONE, 0},
    {"GET", "/api/processes", get_processes, BODY_NONE, 0},
    {0},
};
