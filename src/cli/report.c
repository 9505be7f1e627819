#include "base/error.h"
#include "cli/commands.h"
#include "cli/merging.h"

static int run_report(const struct arguments *arguments, GError **error)
{
    if (!arguments->operands->len)
        return !fail(error, ERROR_USAGE,
                     "report needs a file to show; 'proclens heap -- CMD' records one");
    OWNED(showing) showing = showing_for_files(arguments, error);
    if (!showing)
        return STATUS_FAILED;
    if (arguments_get(arguments, OPTION_BLOCKS) && !showing->query.with_blocks)
        return !fail(error, ERROR_USAGE, "on report, -x goes with --format heap_dump");
    g_autoptr(GPtrArray) recordings =
        merging_open(showing, (char **)arguments->operands->pdata, error);
    return recordings ? showing_present(showing, recordings, error) : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .id = COMMAND_REPORT,
    .run = run_report,
    .operands = "FILE...",
    .summary = "view a recording",
    .description = "Shows recordings, added together; a folder stands for the .lens files in it.\n"
                   "With no view option it gives an overview.\n"
                   "The name given to -o chooses the format, if --format does not;\n"
                   "FILE.lens saves the merge, or what was read from another tool's file.\n"
                   "Exits 0, 1 on failure, 2 on bad usage, and 3 when --fail-above trips.",
    .examples =
        {
            {"proclens report app.lens --metric peak --format flame -o peak.svg",
             "draw the code that holds the memory at the peak"},
            {"proclens report app.lens --metric live --lines",
             "list the source lines whose blocks were never freed"},
            {"proclens report app.lens --metric allocations --focus parse --format tree",
             "follow the calls to the allocator that go through the parser"},
            {"proclens report trace.out", "show where a Go program waited"},
            {"proclens report new.lens --base old.lens --fail-above 10%",
             "show what changed, and fail if the peak grew by more than a tenth"},
        },
};
