#include "server/live.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "base/suggest.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "probe/page_frames.h"
#include "view/json.h"

#define THIS_HOST "local"

struct watch *live_find_machine(const struct site *site, const char *host, GError **error)
{
    if (!host || g_str_equal(host, THIS_HOST))
        return site->watch;
    fail(error, ERROR_ABSENT, "there is no machine '%s'; /api/machines lists them", host);
    return NULL;
}

struct watch *live_begin(const struct request *request, const char *others, GError **error)
{
    g_autofree char *known = g_strconcat("host ", others, NULL);
    const GPtrArray *names = request->parameters->names;
    for (size_t i = 0; i < names->len; i++)
        if (!check_known(error, "parameter", names->pdata[i], known))
            return NULL;
    return live_find_machine(request->site, parameters_get(request->parameters, "host"), error);
}

gboolean live_read_number(const struct request *request, const char *name, int64_t most,
                          int64_t *value, GError **error)
{
    const char *text = parameters_get(request->parameters, name);
    return !text || g_ascii_string_to_signed(text, 10, 0, most, value, NULL) ||
           fail(error, ERROR_USAGE, "%s: '%s' is not a number from 0 to %" PRId64, name, text,
                most);
}

int live_open_memory(const struct sighting *sighting, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int fd = process_open_memory(machine_here(), sighting->pid, &failure), cause = errno;
    struct process_stat stat;
    /* That the process is still there afterwards shows that `fd` is not of another. */
    if (!process_read_stat(sighting->fd, &stat) || process_has_exited(&stat))
        fail(error, ERROR_GONE, "process %d has exited", sighting->pid);
    else if (failure)
        fail(error, cause == EACCES ? ERROR_DENIED : ERROR_FAILED, "%s", failure->message);
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static gboolean get_machines(const struct request *request, struct reply *reply, GError **error)
{
    if (!live_begin(request, "", error))
        return FALSE;
    GString *json = reply->output.text;
    struct utsname system;
    uname(&system);
    json_append_string(json, "[{\"host\":", THIS_HOST);
    json_append_string(json, ",\"name\":", system.nodename);
    json_append_string(json, ",\"kernel\":", system.release);
    json_append_string(json, ",\"architecture\":", system.machine);
    json_append_value(json, ",\"uid\":", geteuid());
    g_string_append_printf(json, ",\"sees_sharers\":%s}]\n",
                           page_frames_visible() ? "true" : "false");
    return TRUE;
}

static gboolean get_stats(const struct request *request, struct reply *reply, GError **error)
{
    GString *json = reply->output.text;
    int64_t count = KEPT_SAMPLES;
    struct watch *watch = live_begin(request, "last", error);
    if (!watch || !live_read_number(request, "last", KEPT_SAMPLES, &count, error) ||
        !watch_append_samples(watch, count, g_string_append(json, "{\"samples\":"), error))
        return FALSE;
    json_append_value(json, ",\n\"survey_interval\":", watch_survey_interval(watch));
    g_string_append(json, "}\n");
    return TRUE;
}

static gboolean get_processes(const struct request *request, struct reply *reply, GError **error)
{
    int64_t with_pages = 0;
    struct watch *watch = live_begin(request, "pss", error);
    if (!watch || !live_read_number(request, "pss", 1, &with_pages, error))
        return FALSE;
    watch_append_processes(watch, with_pages, reply->output.text);
    return TRUE;
}

const struct route machine_routes[] = {
    {"GET", "/api/machines", get_machines, BODY_NONE, 0},
    {"GET", "/api/stats", get_stats, BODY_NONE, 0},
    {"GET", "/api/processes", get_processes, BODY_NONE, 0},
    {0},
};
