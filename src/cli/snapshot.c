#include "base/error.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/leak_options.h"
#include "cli/recorder.h"
#include "jobs/snapshot_job.h"

static int run_snapshot(const struct arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) words = arguments_processes(arguments);
    if (!words->len)
        return fail(error, ERROR_USAGE, "snapshot needs a pid or a name; 'proclens ps' lists them");
    struct snapshot_job job = {
        .words = words,
        .count = arguments_get(arguments, OPTION_EVERY) ? 0 : 1,
        .tree = arguments_get(arguments, OPTION_TREE) != NULL,
        .options = {.pause = !arguments_get(arguments, OPTION_NO_PAUSE),
                    .blocks = arguments_get(arguments, OPTION_BLOCKS) != NULL},
    };
    OWNED(suppressions) suppressions = NULL;
    if (!arguments_read_series(arguments, &job.interval, &job.count, error) ||
        !leak_options_read(arguments, &job.options.leaks, &suppressions, error))
        return STATUS_USAGE;
    job.options.suppressions = suppressions;
    if (job.options.leaks && arguments_get(arguments, OPTION_HOST))
        return fail(error, ERROR_USAGE, SNAPSHOT_NO_REMOTE_LEAKS);
    OWNED(showing) showing = showing_for_recorder(arguments, "snapshot", error);
    if (!showing)
        return STATUS_USAGE;
    OWNED(machine) machine = job.machine = arguments_machine(arguments, error);
    if (!machine)
        return STATUS_FAILED;
    job.path = showing->recording_path;
    job.progress = showing->query.progress;

    struct job_result result;
    struct interrupt interrupt = interrupt_begin();
    job.cancel_fd = interrupt.fd;
    snapshot_job_run(&job, &result, error);
    interrupt_end(&interrupt);
    return recorder_present(showing, result, error);
}

const struct command snapshot_command = {
    .name = "snapshot",
    .id = COMMAND_SNAPSHOT,
    .run = run_snapshot,
    .operands = "PID|NAME...",
    .summary = "explain every resident byte of a running process",
    .description =
        "Gives each byte of the process's RSS one owner: a live block, the allocator's\n"
        "free space, a stack, a file's symbol, and so on. Under 'proclens heap', blocks\n"
        "and holes have call stacks. It saves proclens.<program>.<pid>.lens.\n"
        "With --every and no --count, it goes on until Ctrl-C or the process's end.",
    .examples =
        {
            {"proclens snapshot nginx", "see what a process's RSS is made of"},
            {"proclens snapshot 1234 --every 5s --count 12", "find the stacks that keep growing"},
            {"proclens snapshot 1234 --focus '^heap-free$' --format tree",
             "see which stacks pin half-empty pages"},
            {"proclens snapshot 1234 -x --format heap_dump -o heap.json", "write every live block"},
        },
};
