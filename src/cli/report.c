#include "base/error.h"
#include "cli/commands.h"
#include "cli/showing.h"
#include "jobs/open.h"

static gboolean check_usage(const struct arguments *arguments, GError **error)
{
    const char *path = arguments_get(arguments, OPTION_OUTPUT);
    if (!arguments->operands->len)
        return fail(error, ERROR_USAGE,
                    "report needs a file to show; 'proclens heap -- CMD' records one");
    if (path && g_str_has_suffix(path, ".lens") && !arguments_get(arguments, OPTION_FORMAT))
        return fail(error, ERROR_USAGE, "-o %s: report writes a view, not a recording", path);
    return TRUE;
}

static int run_report(const struct arguments *arguments, GError **error)
{
    if (!check_usage(arguments, error))
        return STATUS_USAGE;
    OWNED(showing) showing = showing_for_files(arguments, error);
    if (!showing)
        return STATUS_FAILED;
    if (arguments_get(arguments, OPTION_BLOCKS) && !showing->query.with_blocks)
        return !fail(error, ERROR_USAGE, "on report, -x goes with --format heap_dump");
    g_autoptr(GPtrArray) recordings = open_files(
        (char **)arguments->operands->pdata, &showing->importing, showing->query.progress, error);
    return recordings ? showing_present(showing, recordings, error) : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .id = COMMAND_REPORT,
    .run = run_report,
    .operands = "FILE...",
    .summary = "view a recording",
    .description = "Shows recordings, added together. With no view option it gives an overview.\n"
                   "The name given to -o chooses the format, if --format does not.\n"
                   "Exits 0, 1 on failure, 2 on bad usage, and 3 when --fail-above trips.",
    .examples =
        {
            {"proclens report app.lens --metric peak --format flame -o peak.svg",
             "draw the code that holds the memory at the peak"},
            {"proclens report app.lens --metric live --lines",
             "list the source lines whose blocks were never freed"},
            {"proclens report app.lens --metric allocations --focus parse --format tree",
             "follow the calls to the allocator that go through the parser"},
            {"proclens report new.lens --base old.lens --fail-above 1MiB",
             "show what changed, and fail if the peak grew by more than 1 MiB"},
        },
};
