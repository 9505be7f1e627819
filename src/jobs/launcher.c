#include "jobs/launcher.h"

#include "base/error.h"

struct local_launcher {
    struct launcher common;
    struct supervisor supervisor;
};

static struct supervisor *supervisor_of(struct launcher *launcher)
{
    return &((struct local_launcher *)launcher)->supervisor;
}

gboolean launcher_check_start(enum start_outcome outcome, const char *complaint, GError **error)
{
    enum error_code code = outcome == START_ABSENT  ? ERROR_COMMAND_ABSENT
                           : outcome == START_UNFIT ? ERROR_COMMAND_UNFIT
                                                    : ERROR_FAILED;
    return outcome == START_DONE || fail(error, code, "%s", complaint);
}

static gboolean prepare(struct launcher *launcher, const struct collector *collector,
                        GError **error)
{
    struct supervisor *supervisor = supervisor_of(launcher);
    *supervisor = (struct supervisor){
        .words = launcher->job->command,
        .inheritance = {.quiet = launcher->job->quiet, .filter = collector->filter},
        .helper_pid = collector->helper_pid,
    };
    struct complaint complaint;
    if (!supervisor_prepare(supervisor, collector->environment, &complaint))
        return fail(error, ERROR_FAILED, "%s", complaint.text);
    launcher->pid = supervisor->launch.pid;
    return TRUE;
}

static gboolean release(struct launcher *launcher, GError **error)
{
    struct complaint complaint;
    return launcher_check_start(supervisor_release(supervisor_of(launcher), &complaint),
                                complaint.text, error);
}

static char *wait_for_all(struct launcher *launcher)
{
    struct supervisor *supervisor = supervisor_of(launcher);
    supervisor_wait(supervisor);
    launcher->wait_status = supervisor->wait_status;
    struct complaint rest;
    return supervisor_wait_for_rest(supervisor, launcher->job->wait_for_all,
                                    launcher->job->progress, &rest)
               ? NULL
               : g_strdup(rest.text);
}

static gboolean end(struct launcher *launcher, GError **error G_GNUC_UNUSED)
{
    supervisor_end(supervisor_of(launcher));
    g_free(launcher);
    return TRUE;
}

struct launcher *local_launcher_new(const struct command_job *job)
{
    static const struct launcher_type type = {prepare, release, wait_for_all, end};
    struct local_launcher *launcher = g_new0(struct local_launcher, 1);
    launcher->common = (struct launcher){.type = &type, .job = job, .wait_status = -1};
    return &launcher->common;
}
