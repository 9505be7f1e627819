#include "base/error.h"
#include "cli/commands.h"
#include "cli/showing.h"
#include "recording/file.h"

static gboolean save(struct recording_writer *writer, const char *path, const GPtrArray *recordings,
                     GError **error)
{
    if (recordings->len != 1)
        return fail(error, ERROR_USAGE, "-o %s holds one recording, and these files make %u", path,
                    recordings->len);
    struct recording *recording = recordings->pdata[0];
    if (!recording_writer_finish(writer, recording, error))
        return FALSE;
    g_free(recording->source);
    recording->source = g_strdup(path);
    return TRUE;
}

static GPtrArray *open_and_save(const struct showing *showing, char *const *paths, GError **error)
{
    const char *path = showing->recording_path;
    OWNED(recording_writer) writer = path ? recording_writer_open(path, error) : NULL;
    if (path && !writer)
        return NULL;
    g_autoptr(GPtrArray) recordings =
        importing_open(paths, &showing->importing, showing->query.progress, error);
    if (!recordings || (writer && !save(writer, path, recordings, error)))
        return NULL;
    return g_steal_pointer(&recordings);
}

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
        open_and_save(showing, (char **)arguments->operands->pdata, error);
    return recordings ? showing_present(showing, recordings, error) : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .id = COMMAND_REPORT,
    .run = run_report,
    .operands = "FILE...",
    .summary = "view a recording",
    .description = "Shows recordings, added together. With no view option it gives an overview.\n"
                   "The name given to -o chooses the format, if --format does not;\n"
                   "FILE.lens saves what was read from another tool's file.\n"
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
            {"proclens report new.lens --base old.lens --fail-above 1MiB",
             "show what changed, and fail if the peak grew by more than 1 MiB"},
        },
};
