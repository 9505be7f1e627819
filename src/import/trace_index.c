#include "import/trace_index.h"

#include <jansson.h>

#include "base/error.h"
#include "import/dtrace.h"
#include "import/etw/etw.h"
#include "import/scan.h"
#include "import/strace/strace.h"

enum {
    LARGEST_INDEX = 4 << 20
};

bool import_trace_index_recognise(struct span head)
{
    scan_trim_start(&head);
    return scan_starts(head, "{") && scan_find(head, "\"traces\"");
}

/* Each holds all the traces, and each trace is what one launcher started. */
static const struct shared_log {
    const char *suffix;
    bool is_from_windows;
    struct recording *(*import)(struct input *, const struct import_options *, GError **);
} shared_logs[] = {
    {".log", false, import_dtrace},
    {".csv", true, import_etw},
    {".json", true, import_etw_json},
};

static struct recording *import_shared_log(const char *path, const struct shared_log *kind,
                                           const struct import_options *options, GError **error)
{
    OWNED(input) input = input_open_side_file(path, error);
    if (!input)
        return NULL;
    input_begin_text(input);
    OWNED(recording) recording = kind->import(input, options, error);
    return recording && input_check(input, error) ? g_steal_pointer(&recording) : NULL;
}

static struct recording *import_trace(const char *index, bool is_from_windows, json_t *trace,
                                      struct import_options options, GError **error)
{
    const char *name, *directory;
    int launcher;
    if (json_unpack(trace, "{s:s, s:s, s:i}", "trace", &name, "cwd", &directory, "pid",
                    &launcher)) {
        fail(error, ERROR_FAILED, "a trace lacks its \"trace\", \"cwd\" or \"pid\"");
        return NULL;
    }
    if (!options.directory && *directory == '/')
        options.directory = directory;
    g_autofree char *folder = g_path_get_dirname(index), *base = g_path_get_basename(index);
    g_autofree char *prefix = g_strconcat(base, ".", name, NULL);
    g_autoptr(GPtrArray) family = strace_list_folder(folder, prefix);
    if (family->len)
        return import_strace_family(family, input_open_side_file, &options, error);
    options.omits_root = !options.root_pid;
    options.root_pid = options.root_pid ?: launcher;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_logs); i++) {
        g_autofree char *path = g_strconcat(index, shared_logs[i].suffix, NULL);
        if (shared_logs[i].is_from_windows == is_from_windows &&
            g_file_test(path, G_FILE_TEST_EXISTS))
            return import_shared_log(path, &shared_logs[i], &options, error);
    }
    fail(error, ERROR_FAILED, "the log of trace '%s' is not beside the index, as %s.PID, or %s%s",
         name, prefix, base, is_from_windows ? ".csv" : ".log");
    return NULL;
}

/* The log may have cut the command's words short. */
static void set_command(struct recording *recording, const json_t *words)
{
    if (!json_array_size(words))
        return;
    g_strfreev(recording->command);
    recording->command = g_new0(char *, json_array_size(words) + 1);
    for (size_t i = 0; i < json_array_size(words); i++)
        recording->command[i] = g_strdup(json_string_value(json_array_get(words, i)) ?: "");
}

gboolean import_trace_index(struct input *input, const struct import_options *options,
                            GPtrArray *recordings, GError **error)
{
    if (options->is_upload)
        return fail(error, ERROR_FAILED,
                    "an index only names its logs: open one of those, or give the index to "
                    "'proclens serve' as a FILE");
    if (!input_origin(input))
        return fail(error, ERROR_FAILED,
                    "an index has to be given as a file's name, to find its logs");
    struct span text = input_peek(input, LARGEST_INDEX + 1);
    if (span_length(text) > LARGEST_INDEX)
        return fail(error, ERROR_FAILED, "the index is larger than %d MiB", LARGEST_INDEX >> 20);
    json_error_t problem;
    json_auto_t *index = json_loadb(text.at, span_length(text), JSON_ALLOW_NUL, &problem);
    if (!index)
        return fail(error, ERROR_FAILED, "line %d: %s", problem.line, problem.text);
    const json_t *traces = json_object_get(index, "traces");
    if (!json_array_size(traces))
        return fail(error, ERROR_FAILED, "the index lists no trace");
    for (size_t i = 0; i < json_array_size(traces); i++) {
        json_t *trace = json_array_get(traces, i);
        struct recording *recording = import_trace(
            input_origin(input), json_object_get(index, "format"), trace, *options, error);
        if (!recording)
            return FALSE;
        set_command(recording, json_object_get(trace, "cmd"));
        g_ptr_array_add(recordings, recording);
    }
    return TRUE;
}
