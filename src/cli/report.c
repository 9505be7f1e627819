#include <string.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/showing.h"
#include "jobs/open.h"

/* Splits FILE, FILE@N or @N. `*path` stays NULL for the last. A file can have `@` in its name. */
static gboolean parse_base(const char *text, char **path, uint32_t *snapshot, GError **error)
{
    const char *at = strrchr(text, '@');
    if (!at || g_file_test(text, G_FILE_TEST_EXISTS) ||
        (at > text && at[1 + strspn(at + 1, G_CSET_DIGITS)])) {
        *path = g_strdup(text);
        return TRUE;
    }
    if (at > text)
        *path = g_strndup(text, (size_t)(at - text));
    return parse_snapshot(at + 1, snapshot, error);
}

static int show(struct showing *showing, struct destination *destination, GError **error)
{
    if (!showing->format)
        return !showing_write_overview(showing, destination, error);
    OWNED(view) view = query_run(&showing->query, error);
    if (!view || !showing_read_budget(showing, view->metrics[0].unit, error) ||
        !showing_write_view(showing, view, destination, error))
        return STATUS_FAILED;
    return showing_judge(showing, view, error);
}

static int open_and_show(struct showing *showing, char **paths, char *base_path,
                         struct destination *destination, GError **error)
{
    struct query *query = &showing->query;
    g_autoptr(GPtrArray) shown = open_files(paths, query->progress, error);
    g_autoptr(GPtrArray) base =
        shown && base_path ? open_files((char *[]){base_path, NULL}, query->progress, error) : NULL;
    if (*error)
        return STATUS_FAILED;
    query->shown.recordings = shown;
    query->base.recordings = !base && query->base.snapshot ? shown : base;
    return show(showing, destination, error);
}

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
    const char *path = arguments_get(arguments, OPTION_OUTPUT);
    const char *base = arguments_get(arguments, OPTION_BASE);
    g_autofree char *base_path = NULL;
    OWNED(showing) showing = showing_new(arguments, path ? format_for_path(path) : NULL, error);
    if (!showing || !check_usage(arguments, error) ||
        (base && !parse_base(base, &base_path, &showing->query.base.snapshot, error)))
        return STATUS_USAGE;

    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_extend(inputs, arguments->operands, NULL, NULL);
    if (base_path)
        g_ptr_array_add(inputs, base_path);
    OWNED(destination) destination = showing_open(showing, path, inputs, error);
    if (!destination)
        return STATUS_FAILED;
    return open_and_show(showing, (char **)arguments->operands->pdata, base_path, destination,
                         error);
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
