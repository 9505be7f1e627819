#include "cli/recorder.h"

#include <sys/wait.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/lives.h"
#include "cli/showing.h"
#include "cli/terminal.h"
#include "cli/undeclared.h"
#include "jobs/attach_job.h"
#include "jobs/command_job.h"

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
    OWNED(destination) messages = destination_for_stream(stderr);
    if (showing->wants_lives)
        return lives_write(showing, recordings, destination ?: messages, error)
                   ? 0
                   : STATUS_RECORDER_FAILED;
    OWNED(view) view = showing->format ? showing_build_view(showing, recordings, error) : NULL;
    if (*error || (view && !write_view(showing, view, destination, error)))
        return STATUS_RECORDER_FAILED;

    /* The recording is safe, so a summary that fails does not change the status. */
    g_autoptr(GError) failure = NULL;
    if (!showing_write_overview(showing, recordings, messages, &failure))
        terminal_say("%s", failure->message);
    return view ? budget_judge(&showing->budget, view, showing->limit, error) : 0;
}

static int status_of_program(int wait_status)
{
    return WIFSIGNALED(wait_status) ? STATUS_FIRST_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static int record(const struct command_job *job, struct showing *showing,
                  struct destination *destination, GError **error)
{
    struct job_result result = {0};
    g_autoptr(GError) failure = NULL;
    gboolean done = command_job_run(job, &result, &failure);
    g_autofree char *path = result.path;
    OWNED(recording) recording = result.recording;
    progress_report(job->progress, NULL, 0, 0);

    /* A run that could not be saved still gets its summary. */
    int verdict = 0;
    if (recording) {
        g_free(recording->source);
        recording->source = result.is_saved ? g_steal_pointer(&path) : NULL;
        verdict = present(showing, recording, destination, error);
    }
    if (!done || !recording) {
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

static gboolean refuse_options(const struct arguments *arguments, const enum option_id *options,
                               const char *reason, GError **error)
{
    for (; *options != OPTION_COUNT; options++)
        if (arguments_get(arguments, *options))
            return fail(error, ERROR_USAGE, "--%s %s", option_table[*options].name, reason);
    return TRUE;
}

static gboolean read_duration(const char *text, int64_t *duration, GError **error)
{
    if (!text)
        return TRUE;
    return option_parse_amount(OPTION_DURATION, text, UNIT_NANOSECONDS, duration, error) &&
           (*duration > 0 || fail(error, ERROR_USAGE, "--duration: %s is no time to record", text));
}

int recorder_present(struct showing *showing, struct job_result result, GError **error)
{
    g_autofree char *path = result.path;
    OWNED(recording) recording = result.recording;
    if (!recording)
        return STATUS_FAILED;
    bool saved = !*error;
    recording->source = saved ? g_steal_pointer(&path) : NULL;
    g_autoptr(GError) later = NULL;
    return showing_present_one(showing, recording, saved ? error : &later);
}

static int attach(const struct collector_type *collector, const void *options,
                  const struct arguments *arguments, GError **error)
{
    static const enum option_id for_commands[] = {OPTION_WAIT, OPTION_QUIET, OPTION_COUNT};
    g_autoptr(GPtrArray) words = arguments_processes(arguments);
    struct attach_job job = {collector, options, words, .warn = warn,
                             .tree = arguments_get(arguments, OPTION_TREE) != NULL};
    if (!words->len)
        return fail(error, ERROR_USAGE, "%s needs a pid or a name; 'proclens ps' lists them",
                    collector->name);
    if (!refuse_options(arguments, for_commands, "is for a command, not a running process",
                        error) ||
        !read_duration(arguments_get(arguments, OPTION_DURATION), &job.duration, error))
        return STATUS_USAGE;
    OWNED(showing) showing = showing_for_recorder(arguments, collector->name, error);
    if (!showing)
        return STATUS_USAGE;
    job.path = showing->recording_path;
    job.progress = showing->query.progress;

    struct job_result result;
    struct interrupt interrupt = interrupt_begin();
    job.cancel_fd = interrupt.fd;
    attach_job_run(&job, &result, error);
    interrupt_end(&interrupt);
    return recorder_present(showing, result, error);
}

int recorder_run(const struct collector_type *collector, const void *options,
                 const struct arguments *arguments, GError **error)
{
    static const enum option_id for_processes[] = {OPTION_PID, OPTION_TREE, OPTION_DURATION,
                                                   OPTION_COUNT};
    const char *name = collector->name;
    const char *host = arguments_get(arguments, OPTION_HOST);
    if (host && !collector->works_remotely)
        return fail(error, ERROR_USAGE,
                    "%s does not work with --host; run proclens on that machine", name);
    if (host && arguments->names_processes)
        return fail(error, ERROR_USAGE,
                    "%s cannot attach to a process with --host; give it a command to run there",
                    name);
    if (arguments->names_processes)
        return attach(collector, options, arguments, error);
    if (!refuse_options(arguments, for_processes, "is for a running process, not a command", error))
        return STATUS_RECORDER_FAILED;
    if (!arguments->operands->len)
        return fail(error, ERROR_USAGE, "%s needs a command to run: proclens %s -- CMD [ARG...]",
                    name, name);
    OWNED(showing) showing = showing_for_recorder(arguments, name, error);
    if (!showing)
        return STATUS_RECORDER_FAILED;
    OWNED(machine) machine = host ? arguments_machine(arguments, error) : NULL;
    if (*error)
        return STATUS_RECORDER_FAILED;
    struct command_job job = {
        .machine = machine,
        .collector = collector,
        .options = options,
        .command = (char **)arguments->operands->pdata,
        .path = showing->recording_path,
        .wait_for_all = arguments_get(arguments, OPTION_WAIT) != NULL,
        .quiet = arguments_get(arguments, OPTION_QUIET) != NULL,
        .progress = showing->query.progress,
        .warn = warn,
    };
    bool has_format =
        arguments_get(arguments, OPTION_FORMAT) || format_claims_output(showing->format);
    return record(&job, showing, has_format ? showing->destination : NULL, error);
}
