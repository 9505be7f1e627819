/* The shelf, and the answers about what is on it. */
#include "base/error.h"
#include "server/jobs.h"
#include "server/shelf.h"
#include "view/json.h"
#include "view/rules.h"

#define LARGEST_UPLOAD ((uint64_t)4 << 30)

static gboolean list_recordings(const struct request *request, struct reply *reply, GError **error)
{
    return request_refuse_parameters(request, error) &&
           shelf_list(request->site->shelf, reply->output.text, error);
}

static gboolean upload(const struct request *request, struct reply *reply, GError **error)
{
    const char *name = parameters_get(request->parameters, "name");
    if (!name || !*name || request->parameters->names->len != 1)
        return fail(error, ERROR_USAGE,
                    "an upload takes one parameter: the file's name, as 'name'");
    g_autofree char *id = shelf_add_upload(request->site->shelf, request->body_fd, name, error);
    if (!id)
        return FALSE;
    reply->status = 201;
    json_append_string(reply->output.text, "{\"id\":", id);
    g_string_append(reply->output.text, "}\n");
    return TRUE;
}

static gboolean download(const struct request *request, struct reply *reply, GError **error)
{
    return request_refuse_parameters(request, error) &&
           shelf_download(request->site->shelf, request->words[0], reply, error);
}

static gboolean delete_recording(const struct request *request, struct reply *reply, GError **error)
{
    g_string_append(reply->output.text, "{}\n");
    if (!request_refuse_parameters(request, error))
        return FALSE;
    jobs_end_writer(request->site->jobs, request->words[0]);
    return shelf_delete(request->site->shelf, request->words[0], error);
}

static bool is_from_here(const struct subject *subject)
{
    const struct recording *recording = subject ? subject_recordings(subject)->pdata[0] : NULL;
    return !recording || !recording->is_uploaded;
}

static gboolean ask(struct shelf *shelf, const char *id, const struct parameters *parameters,
                    const struct answer *answer, struct reply *reply, GError **error)
{
    const char *base_id = parameters_get(parameters, "base");
    const char *rules_name = parameters_get(parameters, "rules");
    OWNED(subject) subject = shelf_open(shelf, id, error);
    OWNED(subject) base = subject && base_id ? shelf_open(shelf, base_id, error) : NULL;
    OWNED(rules) rules = !*error && rules_name ? rules_load_named(rules_name, error) : NULL;
    if (*error)
        return FALSE;
    struct question question = {.subject = subject,
                                .parameters = parameters,
                                .base = base,
                                .rules = rules,
                                .may_read_sources = is_from_here(subject) && is_from_here(base)};
    reply->media_type = answer->media_type;
    return answer_write(answer, &question, &reply->output, error);
}

static gboolean get_answer(const struct request *request, struct reply *reply, GError **error)
{
    const struct answer *answer = answer_find(request->words[1] ?: "about", error);
    return answer &&
           ask(request->site->shelf, request->words[0], request->parameters, answer, reply, error);
}

/* The route's path is the profile's name, as in `go tool trace`. */
static gboolean get_graph(const struct request *request, struct reply *reply, GError **error)
{
    const struct parameters *given = request->parameters;
    const char *profile = request->path + 1;
    const char *id =
        parameters_get(given, "recording") ?: shelf_find_given(request->site->shelf, profile);
    if (!id)
        return fail(error, ERROR_ABSENT,
                    "no served file has the profile '%s': give 'proclens serve' a trace, or add "
                    "recording=ID",
                    profile);
    OWNED(parameters) parameters = parameters_without(given, "recording");
    parameters_add(parameters, "profile", profile);
    return ask(request->site->shelf, id, parameters, answer_find("graph", NULL), reply, error);
}

const struct route recording_routes[] = {
    {"GET", "/api/recordings", list_recordings, BODY_NONE, 0},
    {"POST", "/api/recordings", upload, BODY_FILE, LARGEST_UPLOAD},
    {"GET", "/api/recordings/*", get_answer, BODY_NONE, 0},
    {"DELETE", "/api/recordings/*", delete_recording, BODY_NONE, 0},
    {"GET", "/api/recordings/*/download", download, BODY_NONE, 0},
    {"GET", "/api/recordings/*/*", get_answer, BODY_NONE, 0},
    {"GET", "/io", get_graph, BODY_NONE, 0},
    {"GET", "/block", get_graph, BODY_NONE, 0},
    {"GET", "/syscall", get_graph, BODY_NONE, 0},
    {"GET", "/sched", get_graph, BODY_NONE, 0},
    {0},
};
