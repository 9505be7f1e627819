#include "cli/importing.h"

#include "base/error.h"
#include "import/etw/names.h"
#include "jobs/open.h"
#include "profile/imported.h"
#include "profile/pprof.h"
#include "symbols/debug_file.h"
#include "view/catalogue.h"

static gboolean read_interval(const struct arguments *arguments, struct import_options *options,
                              GError **error)
{
    const char *from = arguments_get(arguments, OPTION_FROM);
    const char *to = arguments_get(arguments, OPTION_TO);
    if ((from &&
         !option_parse_amount(OPTION_FROM, from, UNIT_NANOSECONDS, &options->from, error)) ||
        (to && !option_parse_amount(OPTION_TO, to, UNIT_NANOSECONDS, &options->to, error)))
        return FALSE;
    return !to || options->to > options->from ||
           fail(error, ERROR_USAGE, "--to %s is not later than %s", to, from ?: "the start");
}

static gboolean check_folder(enum option_id option, const char *path, GError **error)
{
    return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
           fail(error, ERROR_USAGE, "--%s: %s is not a folder", option_table[option].name, path);
}

static gboolean read_maps(const char *path, struct import_options *options, GError **error)
{
    g_autoptr(GPtrArray) opened = open_files((char *[]){(char *)path, NULL}, NULL, NULL, error);
    if (!opened)
        return FALSE;
    const GArray *tables = ((const struct recording *)opened->pdata[0])->mapping_tables;
    if (tables->len != 1)
        return fail(error, ERROR_USAGE, "--maps: %s does not hold one list of mappings", path);
    options->mappings = g_array_ref(g_array_index(tables, struct mapping_table, 0).mappings);
    return TRUE;
}

static gboolean read_symbol_sources(const struct arguments *arguments,
                                    struct import_options *options, GError **error)
{
    const GPtrArray *folders = arguments->values[OPTION_SYMBOL_PATH];
    for (size_t i = 0; i < folders->len; i++) {
        if (!check_folder(OPTION_SYMBOL_PATH, folders->pdata[i], error))
            return FALSE;
        debug_file_add_folder(folders->pdata[i]);
    }
    options->has_symbol_paths = folders->len > 0;
    options->sysroot = arguments_get(arguments, OPTION_SYSROOT);
    const char *maps = arguments_get(arguments, OPTION_MAPS);
    return check_folder(OPTION_SYSROOT, options->sysroot, error) &&
           (!maps || read_maps(maps, options, error));
}

gboolean importing_read(const struct arguments *arguments, struct import_options *options,
                        GError **error)
{
    const char *directory = arguments_get(arguments, OPTION_CWD);
    const char *root = arguments_get(arguments, OPTION_ROOT_PID);
    const GPtrArray *drives = arguments->values[OPTION_DRIVE];
    char **names = g_new0(char *, drives->len + 1);
    *options = (struct import_options){
        .directory = directory ? g_canonicalize_filename(directory, NULL) : NULL,
        .drives = names,
        .is_local = arguments_get(arguments, OPTION_LOCAL),
        .goroutine = arguments_get(arguments, OPTION_GOROUTINE),
        .region = arguments_get(arguments, OPTION_REGION),
        .task = arguments_get(arguments, OPTION_TASK),
        .binary = arguments_get(arguments, OPTION_BINARY),
        .unit = arguments_get(arguments, OPTION_UNIT),
    };
    if (!read_interval(arguments, options, error) ||
        !read_symbol_sources(arguments, options, error))
        return FALSE;
    for (size_t i = 0; i < drives->len; i++) {
        char letter;
        struct span device;
        names[i] = drives->pdata[i];
        if (!windows_parse_drive(names[i], &letter, &device))
            return fail(error, ERROR_USAGE,
                        "--drive: '%s' is not like 'C:=\\Device\\HarddiskVolume2'", names[i]);
    }
    struct span digits = scan_of(root ?: "");
    return !root ||
           (scan_take_int(&digits, &options->root_pid) && options->root_pid && !*digits.at) ||
           fail(error, ERROR_USAGE, "--root-pid: '%s' is not a pid", root);
}

void importing_clear(struct import_options *options)
{
    g_free((char *)options->directory);
    g_free((char **)options->drives);
    g_clear_pointer(&options->mappings, g_array_unref);
}

/* One of those that were given, or NULL. */
static const char *name_trace_option(const struct import_options *options)
{
    const bool is_given[OPTION_COUNT] = {
        [OPTION_GOROUTINE] = options->goroutine,
        [OPTION_REGION] = options->region,
        [OPTION_TASK] = options->task,
        [OPTION_FROM] = options->from,
        [OPTION_TO] = options->to,
        [OPTION_BINARY] = options->binary,
    };
    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        if (is_given[option])
            return option_table[option].name;
    return NULL;
}

gboolean importing_check(const struct import_options *options, const struct recording *recording,
                         GError **error)
{
    const char *option = name_trace_option(options);
    if (!option)
        return TRUE;
    if (!recording_is_go(recording))
        return fail(error, ERROR_USAGE, "--%s is only for Go execution traces", option);
    /* With a source, it is what its file gives without any option. */
    return !recording->source ||
           fail(error, ERROR_USAGE, "--%s needs the trace itself: %s holds only its totals", option,
                recording->source);
}

#define FOR_LOGS "logs of strace, DTrace or ETW"
#define FOR_ADDRESSES "other profilers' files that have addresses"

static const struct narrow_option {
    enum option_id option;
    const char *purpose;
    const char *recorders[5];
} narrow_options[] = {
    {OPTION_UNIT, "folded stacks", {"folded"}},
    {OPTION_MAPS, "heap dumps that lack their mappings", {DUMP_RECORDER, ARCHIVE_RECORDER}},
    {OPTION_SYSROOT, FOR_ADDRESSES, {DUMP_RECORDER, ARCHIVE_RECORDER, PPROF_RECORDER}},
    {OPTION_SYMBOL_PATH, FOR_ADDRESSES, {DUMP_RECORDER, ARCHIVE_RECORDER, PPROF_RECORDER, "go"}},
    {OPTION_CWD, FOR_LOGS, {"files"}},
    {OPTION_ROOT_PID, FOR_LOGS, {"files"}},
    {OPTION_DRIVE, FOR_LOGS, {"files"}},
    {OPTION_LOCAL, FOR_LOGS, {"files"}},
};

/* What was imported with any of them has no source, so one that has was a .lens file. */
unsigned importing_find_used(const struct recording *recording)
{
    unsigned used = 0;
    for (size_t i = 0; !recording->source && i < G_N_ELEMENTS(narrow_options); i++)
        if (g_strv_contains(narrow_options[i].recorders, recording->recorder))
            used |= 1U << i;
    return used;
}

gboolean importing_check_used(const struct import_options *options, unsigned used, GError **error)
{
    const bool is_given[OPTION_COUNT] = {
        [OPTION_UNIT] = options->unit,
        [OPTION_MAPS] = options->mappings,
        [OPTION_SYSROOT] = options->sysroot,
        [OPTION_SYMBOL_PATH] = options->has_symbol_paths,
        [OPTION_CWD] = options->directory,
        [OPTION_ROOT_PID] = options->root_pid,
        [OPTION_DRIVE] = options->drives && *options->drives,
        [OPTION_LOCAL] = options->is_local,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(narrow_options); i++)
        if (is_given[narrow_options[i].option] && !(used & 1U << i))
            return fail(error, ERROR_USAGE, "--%s applies to none of these files: it is for %s",
                        option_table[narrow_options[i].option].name, narrow_options[i].purpose);
    return TRUE;
}

GPtrArray *importing_open(char *const *paths, const struct import_options *options,
                          struct progress *progress, GError **error)
{
    g_autoptr(GPtrArray) recordings = open_files(paths, options, progress, error);
    for (size_t i = 0; recordings && i < recordings->len; i++)
        if (!importing_check(options, recordings->pdata[i], error))
            return NULL;
    return g_steal_pointer(&recordings);
}
