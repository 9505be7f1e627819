#include <sys/wait.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/showing.h"
#include "cli/terminal.h"
#include "jobs/heap_job.h"

static gboolean check_usage(const struct arguments *arguments, GError **error)
{
    const char *metric = arguments_get(arguments, OPTION_METRIC);
    if (arguments_get(arguments, OPTION_PID))
        return fail(error, ERROR_USAGE,
                    "attaching to a running process with -p is not supported; "
                    "start it with 'proclens heap -- CMD'");
    if (!arguments->operands->len)
        return fail(error, ERROR_USAGE,
                    "heap needs a command to run: proclens heap -- CMD [ARG...]");
    if (arguments_get(arguments, OPTION_FAIL_ABOVE) && metric &&
        g_ascii_strcasecmp(metric, "resident") == 0)
        return fail(error, ERROR_USAGE, "--fail-above cannot be checked: heap does not measure %s",
                    metric);
    return TRUE;
}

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

/* Returns the status that --fail-above calls for. */
static int present(struct showing *showing, struct recording *recording,
                   struct destination *destination, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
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

static int record(const struct heap_job *job, struct showing *showing,
                  struct destination *destination, GError **error)
{
    struct job_result result = {0};
    g_autoptr(GError) failure = NULL;
    gboolean saved = heap_job_run(job, &result, &failure);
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

static int run_heap(const struct arguments *arguments, GError **error)
{
    if (!check_usage(arguments, error))
        return STATUS_RECORDER_FAILED;
    OWNED(showing) showing = showing_for_recorder(arguments, "heap", error);
    if (!showing)
        return STATUS_RECORDER_FAILED;
    struct heap_job job = {
        .command = (char **)arguments->operands->pdata,
        .path = showing->recording_path,
        .wait_for_all = arguments_get(arguments, OPTION_WAIT) != NULL,
        .progress = showing->query.progress,
        .warn = warn,
    };
    bool has_format = arguments_get(arguments, OPTION_FORMAT) != NULL;
    return record(&job, showing, has_format ? showing->destination : NULL, error);
}

const struct command heap_command = {
    .name = "heap",
    .id = COMMAND_HEAP,
    .run = run_heap,
    .runs_program = true,
    .operands = "[--] CMD [ARG...]",
    .summary = "run a command, and record every allocation with its call stack",
    .description =
        "Runs CMD, and records every allocation that it and its children make. A summary\n"
        "goes to stderr, and the recording to proclens.<program>.<pid>.lens.\n"
        "The exit status is that of CMD, or 128+N if signal N killed it. 125 means that\n"
        "proclens failed, 126 and 127 that CMD could not run, and 3 that --fail-above\n"
        "tripped.",
    .examples =
        {
            {"proclens heap -o app.lens -- clang++ -c big.cpp", "record a run, and summarise it"},
            {"proclens heap --format flame -o peak.svg -- ./server --once",
             "record a run, and draw its peak"},
            {"proclens heap --metric live --fail-above 1MiB -- ./tests",
             "fail if more than 1 MiB is never freed"},
        },
};
