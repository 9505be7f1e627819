#include <errno.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/limit.h"
#include "jobs/launcher.h"
#include "jobs/remote_streams.h"
#include "wire/command.h"

struct remote_launcher {
    struct launcher common;
    struct link *link;
    struct remote_streams *streams;
    enum start_outcome outcome;
    char *text; /* a complaint, or the note of those left running */
};

static bool keep_text(struct remote_launcher *launcher, struct cursor bytes)
{
    const char *text = cursor_string(&bytes);
    g_free(launcher->text);
    launcher->text = g_strndup(text, sizeof(struct complaint));
    return !bytes.failed;
}

static bool take_start(void *context, const struct piece *piece)
{
    struct remote_launcher *launcher = context;
    struct cursor bytes = piece->bytes;
    if ((launcher->outcome = piece->item))
        return keep_text(launcher, bytes);
    uint64_t pid = cursor_uleb(&bytes);
    launcher->common.pid = (int)pid;
    return pid && pid <= INT_MAX;
}

static gboolean take_step(struct remote_launcher *launcher, enum agent_request request,
                          const GByteArray *body, GError **error)
{
    const struct call call = {request, body, 2 * sizeof(struct complaint), take_start, launcher};
    int cause = link_call(launcher->link, &call);
    return link_check(launcher->link, error) &&
           (!cause || fail(error, ERROR_FAILED, "cannot start %s: %s",
                           launcher->common.job->command[0], g_strerror(cause))) &&
           launcher_check_start(launcher->outcome, launcher->text, error);
}

static gboolean prepare(struct launcher *common, const struct collector *collector G_GNUC_UNUSED,
                        GError **error)
{
    struct remote_launcher *launcher = (struct remote_launcher *)common;
    const struct command_job *job = common->job;
    limit_raise(RLIMIT_NOFILE);
    limit_raise(RLIMIT_FSIZE);
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GByteArray) body = g_byte_array_new();
    body_add_number(body, (job->quiet ? COMMAND_IS_QUIET : 0) |
                              (job->wait_for_all ? COMMAND_WAITS_FOR_ALL : 0) |
                              (remote_streams_are_merged() ? COMMAND_MERGES_OUTPUT : 0));
    for (char **word = job->command; *word; word++)
        body_add_string(body, *word);
    return take_step(launcher, AGENT_COMMAND_PREPARE, body, error) &&
           (launcher->streams = remote_streams_new(launcher->link, error));
}

static gboolean release(struct launcher *common, GError **error)
{
    struct remote_launcher *launcher = (struct remote_launcher *)common;
    if (!take_step(launcher, AGENT_COMMAND_RELEASE, NULL, error))
        return FALSE;
    remote_streams_start(launcher->streams);
    return TRUE;
}

static bool take_news(void *context, const struct piece *piece)
{
    struct remote_launcher *launcher = context;
    if (piece->part == COMMAND_LINGERS) {
        progress_report(launcher->common.job->progress, SUPERVISOR_WAITING, 0, 0);
        return true;
    }
    if (piece->part == COMMAND_OUTLIVED)
        return keep_text(launcher, piece->bytes);
    int status = (int)piece->item;
    if (piece->part != COMMAND_ENDED || piece->item > UINT16_MAX ||
        !(WIFEXITED(status) || WIFSIGNALED(status)))
        return false;
    launcher->common.wait_status = status;
    return true;
}

static char *wait_for_all(struct launcher *common)
{
    struct remote_launcher *launcher = (struct remote_launcher *)common;
    const struct call call = {AGENT_COMMAND_WAIT, NULL, UINT64_MAX, take_news, launcher};
    if (link_call(launcher->link, &call) != ENOLINK && common->wait_status < 0)
        link_reject(launcher->link, "a command without an exit status");
    return g_steal_pointer(&launcher->text);
}

static gboolean end(struct launcher *common, GError **error)
{
    struct remote_launcher *launcher = (struct remote_launcher *)common;
    gboolean done = (!launcher->streams || remote_streams_end(launcher->streams, error)) &&
                    link_check(launcher->link, error);
    g_free(launcher->text);
    g_free(launcher);
    return done;
}

struct launcher *remote_launcher_new(const struct command_job *job)
{
    static const struct launcher_type type = {prepare, release, wait_for_all, end};
    struct remote_launcher *launcher = g_new0(struct remote_launcher, 1);
    launcher->common = (struct launcher){.type = &type, .job = job, .wait_status = -1};
    launcher->link = machine_link(job->machine);
    return &launcher->common;
}
