/* The routes of jobs. */
#include "base/error.h"
#include "machine/process.h"
#include "server/jobs.h"
#include "server/live.h"

static gboolean start_job(const struct request *request, const struct visit *visit,
                          struct job_order *order, struct reply *reply, GError **error)
{
    SIGHTING sighting = {(int)order->pid, order->start_ticks, .fd = -1};
    if (!job_kind_check_machine(order->kind, visit->machine, error))
        return FALSE;
    if (machine_is_own_process(visit->machine, sighting.pid))
        return fail(error, ERROR_USAGE, "process %d is this server itself%s", sighting.pid,
                    visit->host ? ", or its agent" : "");
    PROCESS_FD fd =
        watch_find(visit->watch, &sighting, error) ? live_open_memory(&sighting, error) : -1;
    if (!visit_conclude(visit, fd >= 0, error))
        return FALSE;
    struct process_stat stat = {0};
    process_read_stat(sighting.fd, &stat);
    order->start_ticks = sighting.start_ticks;
    reply->status = 201;
    return jobs_start(request->site->jobs, order, visit, stat.name, reply->output.text, error);
}

static gboolean post_job(const struct request *request, struct reply *reply, GError **error)
{
    struct job_order order;
    if (!live_check_parameters(request, "", error) || !job_order_read(request->json, &order, error))
        return FALSE;
    const char *host = json_string_value(json_object_get(request->json, "host"))
                           ?: parameters_get(request->parameters, "host");
    OWNED(visit) visit = hosts_visit(request->site->hosts, host, error);
    return visit && start_job(request, visit, &order, reply, error);
}

static gboolean get_jobs(const struct request *request, struct reply *reply, GError **error)
{
    if (!live_check_parameters(request, "", error))
        return FALSE;
    jobs_append_all(request->site->jobs, reply->output.text);
    return TRUE;
}

static gboolean get_job(const struct request *request, struct reply *reply, GError **error)
{
    return live_check_parameters(request, "", error) &&
           jobs_append_one(request->site->jobs, request->words[0], reply->output.text, error);
}

static gboolean cancel_job(const struct request *request, struct reply *reply, GError **error)
{
    return live_check_parameters(request, "", error) &&
           jobs_cancel(request->site->jobs, request->words[0], error) &&
           get_job(request, reply, error);
}

static gboolean delete_job(const struct request *request, struct reply *reply, GError **error)
{
    reply->status = 204;
    return live_check_parameters(request, "", error) &&
           jobs_forget(request->site->jobs, request->words[0], error);
}

const struct route job_routes[] = {
    {"POST", "/api/jobs", post_job, BODY_JSON, 0},
    {"GET", "/api/jobs", get_jobs, BODY_NONE, 0},
    {"GET", "/api/jobs/*", get_job, BODY_NONE, 0},
    {"POST", "/api/jobs/*/cancel", cancel_job, BODY_NONE, 0},
    {"DELETE", "/api/jobs/*", delete_job, BODY_NONE, 0},
    {0},
};
