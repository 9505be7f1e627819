#include "base/error.h"
#include "cli/commands.h"
#include "cli/recorder.h"
#include "waits/collector.h"

const char *const wait_mode_names[] = {
    [WAIT_MODE_AUTO] = "auto", [WAIT_MODE_EXACT] = "exact", [WAIT_MODE_SAMPLE] = "sample", NULL};

static gboolean read_mode(const char *name, enum wait_mode *mode, GError **error)
{
    for (*mode = 0; wait_mode_names[*mode]; ++*mode)
        if (g_ascii_strcasecmp(wait_mode_names[*mode], name) == 0)
            return TRUE;
    return fail(error, ERROR_USAGE, "--mode: '%s' is not auto, exact or sample", name);
}

static int run_waits(const struct arguments *arguments, GError **error)
{
    struct wait_options options = {.all_calls = arguments_get(arguments, OPTION_ALL_CALLS) != NULL};
    if (!read_mode(arguments_get(arguments, OPTION_MODE) ?: "auto", &options.mode, error))
        return STATUS_USAGE;
    return recorder_run(&waits_collector, &options, arguments, error);
}

const struct command waits_command = {
    .name = "waits",
    .id = COMMAND_WAITS,
    .run = run_waits,
    .runs_program = true,
    .attaches = true,
    .operands = "[--] CMD [ARG...] | -p PID|NAME",
    .summary = "record where threads wait: for locks, I/O, sleep or a processor",
    .description =
        "Records each wait of CMD and its children, with its call stack. With -p it watches\n"
        "a running process, and those that it starts, until --duration, Ctrl-C or their end.\n"
        "With root, or CAP_BPF and CAP_PERFMON, the figures are exact. Without, they are\n"
        "estimated by sampling. It saves proclens.<program>.<pid>.lens.\n"
        "With CMD, the summary goes to stderr, and the exit status is as for 'proclens heap'.\n"
        "With -p, it is 0, 1 on failure, 2 on bad usage, and 3 if --fail-above trips.",
    .examples =
        {
            {"proclens waits -- ./server --once", "see what slows a run"},
            {"proclens waits -p 1234 --duration 1s", "see where a hung program's threads are"},
            {"proclens waits -p 1234 --tree --duration 10s --profile io --format flame -o io.svg",
             "draw the I/O of a server and its workers"},
            {"proclens waits --profile block --fail-above 2s -- ./tests",
             "fail if threads block for more than 2 s in all"},
        },
};
