#include "cli/recorder.h"

#include <sys/wait.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/showing.h"
#include "cli/terminal.h"
#include "cli/undeclared.h"

/* Without a destination of its own, a view goes before the summary. */
static gboolean write_view(const struct showing *showing, const struct view *view,
                           struct destination *destination, GError **error)
{
    if (destination)
        return showing_write_view(showing, view, destination, error);
    OWNED(destination) messages = destination_for_stream(stderr);
    gboolean written = showing_write_view(showing, view, messages, error);
    fputc('\n', stderr);
    return written;
}

static int present_undeclared(const struct showing *showing, const GPtrArray *recordings,
                              struct destination *destination, GError **error)
{
    OWNED(destination) messages = destination_for_stream(stderr);
    int status = undeclared_present(showing, recordings, true, destination ?: messages, error);
    return *error ? STATUS_RECORDER_FAILED : status;
}

/* Returns the status that --fail-above calls for. */
static int present(struct showing *showing, struct recording *recording,
                   struct destination *destination, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    if (showing->wants_undeclared)
        return present_undeclared(showing, recordings, destination, error);
    OWNED(view) view = showing->format ? showing_build_view(showing, recordings, error) : NULL;
    if (*error || (view && !write_view(showing, view, destination, error)))
        return STATUS_RECORDER_FAILED;

    /* The recording is safe, so a summary that fails does not change the status. */
    OWNED(destination) messages = destination_for_stream(stderr);
    g_autoptr(GError) failure = NULL;
    if (!showing_write_overview(showing, recordings, messages, &failure))
        terminal_say("%s", failure->message);
    return view ? showing_judge(showing, view, error) : 0;
}

static int status_of_program(int wait_status)
{
    return WIFSIGNALED(wait_status) ? STATUS_FIRST_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static int record(command_recorder *recorder, const struct command_job *job,
                  struct showing *showing, struct destination *destination, GError **error)
{
    struct job_result result = {0};
    g_autoptr(GError) failure = NULL;
    gboolean saved = recorder(job, &result, &failure);
    g_autofree char *path = result.path;
    OWNED(recording) recording = result.recording;
    progress_report(job->progress, NULL, 0, 0);

    /* A run that could not be saved still gets its summary. */
    int verdict = 0;
    if (recording) {
        g_free(recording->source);
        recording->source = saved ? g_steal_pointer(&path) : NULL;
        verdict = present(showing, recording, destination, error);
    }
    if (!saved || !recording) {
        g_clear_error(error);
        g_propagate_error(error, g_steal_pointer(&failure));
        return STATUS_RECORDER_FAILED;
    }
    int status = status_of_program(recording->wait_status);
    return status ? status : verdict;
}

static void warn(const char *text)
{
    terminal_say("%s", text);
}

int recorder_run(const char *name, command_recorder *recorder, const struct arguments *arguments,
                 GError **error)
{
    if (!arguments->operands->len)
        return fail(error, ERROR_USAGE, "%s needs a command to run: proclens %s -- CMD [ARG...]",
                    name, name);
    OWNED(showing) showing = showing_for_recorder(arguments, name, error);
    if (!showing)
        return STATUS_RECORDER_FAILED;
    struct command_job job = {
        .command = (char **)arguments->operands->pdata,
        .path = showing->recording_path,
        .wait_for_all = arguments_get(arguments, OPTION_WAIT) != NULL,
        .quiet = arguments_get(arguments, OPTION_QUIET) != NULL,
        .progress = showing->query.progress,
        .warn = warn,
    };
    bool has_format = arguments_get(arguments, OPTION_FORMAT) != NULL;
    return record(recorder, &job, showing, has_format ? showing->destination : NULL, error);
}
