#include "base/error.h"
#include "cli/commands.h"
#include "cli/leak_options.h"
#include "cli/recorder.h"
#include "heap/collector.h"
#include "wire/heap_state.h"

static gboolean check_usage(const struct arguments *arguments, GError **error)
{
    const char *metric = arguments_get(arguments, OPTION_METRIC);
    if (arguments_get(arguments, OPTION_FAIL_ABOVE) && metric &&
        g_ascii_strcasecmp(metric, "resident") == 0)
        return fail(error, ERROR_USAGE, "--fail-above cannot be checked: heap does not measure %s",
                    metric);
    if (arguments_get(arguments, OPTION_HOST) && arguments_get(arguments, OPTION_LEAKS))
        return fail(error, ERROR_USAGE,
                    "--leaks does not work with --host; run proclens on that machine");
    return TRUE;
}

static gboolean read_sample(const char *text, struct heap_options *options, GError **error)
{
    if (!text)
        return TRUE;
    if (!option_parse_amount(OPTION_SAMPLE, text, UNIT_BYTES, &options->sample_bytes, error))
        return FALSE;
    if (options->sample_bytes < 1 || options->sample_bytes > HEAP_MOST_SAMPLE_BYTES)
        return fail(error, ERROR_USAGE, "--sample: %s is not between 1 byte and 1GiB", text);
    return !options->finds_leaks ||
           fail(error, ERROR_USAGE,
                "--leaks does not go with --sample: it follows pointers through every block");
}

static int run_heap(const struct arguments *arguments, GError **error)
{
    struct heap_options options = {0};
    OWNED(suppressions) suppressions = NULL;
    if (!check_usage(arguments, error) ||
        !leak_options_read(arguments, &options.finds_leaks, &suppressions, error) ||
        !read_sample(arguments_get(arguments, OPTION_SAMPLE), &options, error))
        return STATUS_RECORDER_FAILED;
    options.suppressions = suppressions;
    return recorder_run(&heap_collector, &options, arguments, error);
}

const struct command heap_command = {
    .name = "heap",
    .id = COMMAND_HEAP,
    .run = run_heap,
    .runs_program = true,
    .attaches = true,
    .operands = "[--] CMD [ARG...] | -p PID|NAME",
    .summary = "record every allocation with its call stack",
    .description =
        "Runs CMD, and records every allocation that it and its children make. With -p it\n"
        "attaches to a running process, until --duration, Ctrl-C or its end. A summary\n"
        "goes to stderr, and the recording to proclens.<program>.<pid>.lens.\n"
        "The exit status is that of CMD, or 128+N if signal N killed it. 125 means that\n"
        "proclens failed, 126 and 127 that CMD could not run, and 3 that --fail-above\n"
        "tripped. With -p, it is 0, 1 on failure, 2 on bad usage, and 3 likewise.",
    .examples =
        {
            {"proclens heap -o app.lens -- clang++ -c big.cpp", "record a run, and summarise it"},
            {"proclens heap -p nginx --tree --duration 1m",
             "see what a running server allocates and keeps"},
            {"proclens heap --format flame -o peak.svg -- ./server --once",
             "record a run, and draw its peak"},
            {"proclens heap --leaks --fail-above 0 -- ./tests", "fail if any block is lost"},
        },
};
