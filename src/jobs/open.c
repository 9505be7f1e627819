#include "jobs/open.h"

#include "base/error.h"
#include "import/dtrace.h"
#include "import/etw/etw.h"
#include "import/folded.h"
#include "import/go/go.h"
#include "import/heaps/heaps.h"
#include "import/pprof.h"
#include "import/smaps.h"
#include "import/strace/strace.h"
#include "import/trace_index.h"
#include "recording/file.h"

enum {
    HEAD_SIZE = 16 << 10,
};

struct opening {
    const struct import_options *options;
    GPtrArray *recordings;
    GHashTable *families; /* the operands that come from strace -ff, by their prefix */
    GHashTable *series;   /* from heap_text_find_series */
};

/* A file that ends within the signature counts too, so that its reader can say it is cut short. */
static bool is_database(struct span head)
{
    static const char signature[] = "SQLite format 3";
    return memcmp(head.at, signature, MIN(span_length(head), sizeof signature)) == 0;
}

/* Importers of bytes have to come before those of text, which see the input after it is decoded. */
static const struct importer {
    bool is_text;
    bool (*recognise)(struct span head);
    /* It has one of these. */
    struct recording *(*import)(struct input *, const struct import_options *, GError **);
    gboolean (*import_many)(struct input *, const struct import_options *, GPtrArray *, GError **);
} importers[] = {
    {false, import_go_recognise, import_go, NULL},
    {false, import_pprof_recognise, import_pprof, NULL},
    {true, import_trace_index_recognise, NULL, import_trace_index},
    {true, import_heap_dump_recognise, import_heap_dump, NULL},
    {true, import_heap_text_recognise, import_heap_text, NULL},
    {true, import_massif_recognise, import_massif, NULL},
    {true, import_etw_recognise, import_etw, NULL},
    {true, import_etw_json_recognise, import_etw_json, NULL},
    {true, import_dtrace_recognise, import_dtrace, NULL},
    {true, import_strace_recognise, import_strace, NULL},
    {true, import_smaps_recognise, import_smaps, NULL},
    {true, import_folded_recognise, import_folded, NULL},
};

static const struct importer *find_importer(struct input *input)
{
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++) {
        if (importers[i].is_text && (!i || !importers[i - 1].is_text))
            input_begin_text(input);
        if (importers[i].recognise(input_peek(input, HEAD_SIZE)))
            return &importers[i];
    }
    return NULL;
}

static gboolean add(struct opening *opening, struct recording *recording)
{
    if (recording)
        g_ptr_array_add(opening->recordings, recording);
    return recording != NULL;
}

/* Names the recording that was added since there were `earlier_count`, if there is just one. */
static void set_source(struct opening *opening, size_t earlier_count, const char *path)
{
    const struct import_options *options = opening->options;
    if (opening->recordings->len != earlier_count + 1 || options->directory || options->root_pid ||
        (options->drives && *options->drives) || options->is_local ||
        import_options_narrow(options) || options->binary || options->sysroot ||
        options->has_symbol_paths || options->mappings || options->unit)
        return;
    struct recording *recording = opening->recordings->pdata[earlier_count];
    g_free(recording->source);
    recording->source = g_strdup(path);
}

static gboolean import(struct opening *opening, struct input *input, GError **error)
{
    const struct importer *importer = find_importer(input);
    if (!importer)
        return fail(error, ERROR_FAILED,
                    "%s is not a proclens recording, a pprof or heap profile, folded stacks, a Go "
                    "trace, a log of strace, DTrace or ETW, nor an smaps or maps file",
                    input_name(input));
    size_t earlier_count = opening->recordings->len;
    if (importer->import
            ? !add(opening, importer->import(input, opening->options, error))
            : !importer->import_many(input, opening->options, opening->recordings, error)) {
        g_prefix_error(error, "%s: ", input_name(input));
        return FALSE;
    }
    set_source(opening, earlier_count, input_origin(input));
    return input_check(input, error);
}

static gboolean open_input(struct opening *opening, struct input *input, GError **error)
{
    struct span head = input_peek(input, HEAD_SIZE);
    if (!input_check(input, error))
        return FALSE;
    if (!span_length(head))
        return fail(error, ERROR_FAILED, "%s is empty", input_name(input));
    if (!is_database(head))
        return import(opening, input, error);
    if (input_path(input))
        return add(opening, recording_read(input_path(input), error));
    return fail(error, ERROR_FAILED,
                "%s holds a recording, which has to be given as a file's name%s", input_name(input),
                input_origin(input) ? ", and not compressed" : "");
}

static gboolean open_file(struct opening *opening, const char *path, GError **error)
{
    OWNED(input) input = input_open(path, error);
    if (!input)
        return FALSE;
    size_t earlier_count = opening->recordings->len;
    gboolean is_open = open_input(opening, input, error);
    const char *damage = input_damage(input);
    if (damage && !is_open) {
        g_clear_error(error);
        return fail(error, ERROR_FAILED, "%s cannot be read: %s", input_name(input), damage);
    }
    for (size_t i = earlier_count; damage && i < opening->recordings->len; i++)
        recording_add_note(opening->recordings->pdata[i], NOTE_INCOMPLETE, NO_IMAGE,
                           "%s is not whole: %s", input_name(input), damage);
    return is_open;
}

static char *prefix_of(const char *path)
{
    return strace_pid_in_name(path) ? g_strndup(path, (size_t)(strrchr(path, '.') - path)) : NULL;
}

static gboolean is_no_family(void *prefix G_GNUC_UNUSED, void *paths, void *unused G_GNUC_UNUSED)
{
    return !strace_is_family(paths);
}

static GHashTable *find_families(char *const *paths)
{
    GHashTable *families =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (; *paths; paths++) {
        g_autofree char *prefix = prefix_of(*paths);
        if (!prefix)
            continue;
        GPtrArray *family = g_hash_table_lookup(families, prefix);
        if (!family)
            g_hash_table_insert(families, g_steal_pointer(&prefix), family = g_ptr_array_new());
        g_ptr_array_add(family, *paths);
    }
    g_hash_table_foreach_remove(families, is_no_family, NULL);
    return families;
}

static gboolean open_family(struct opening *opening, const GPtrArray *paths, GError **error)
{
    return paths->len == 1
               ? open_file(opening, paths->pdata[0], error)
               : add(opening, import_strace_family(paths, input_open, opening->options, error));
}

static gboolean open_folder_or_prefix(struct opening *opening, const char *path, GError **error)
{
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autoptr(GPtrArray) paths =
        is_folder ? strace_list_folder(path, NULL) : strace_list_folder(folder, name);
    g_ptr_array_add(paths, NULL);
    g_autoptr(GHashTable) families = find_families((char **)paths->pdata);
    if (!g_hash_table_size(families))
        return open_file(opening, path, error);
    size_t earlier_count = opening->recordings->len;
    g_autoptr(GList) prefixes = g_list_sort(g_hash_table_get_keys(families), (GCompareFunc)strcmp);
    for (const GList *prefix = prefixes; prefix; prefix = prefix->next)
        if (!open_family(opening, g_hash_table_lookup(families, prefix->data), error))
            return FALSE;
    set_source(opening, earlier_count, path);
    return TRUE;
}

static gboolean open_archive(struct opening *opening, const char *path, GError **error)
{
    if (!add(opening, import_archive(path, opening->options, error)))
        return FALSE;
    set_source(opening, opening->recordings->len - 1, path);
    return TRUE;
}

static gboolean open_operand(struct opening *opening, const char *path, GError **error)
{
    const GPtrArray *series = g_hash_table_lookup(opening->series, path);
    if (series)
        return series->pdata[0] != path ||
               import_heap_text_series(series, opening->options, opening->recordings, error);
    g_autofree char *prefix = prefix_of(path);
    const GPtrArray *family = prefix ? g_hash_table_lookup(opening->families, prefix) : NULL;
    if (family)
        return family->pdata[0] != path || open_family(opening, family, error);
    if (g_str_equal(path, "-") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)))
        return open_file(opening, path, error);
    return import_archive_recognise(path) ? open_archive(opening, path, error)
                                          : open_folder_or_prefix(opening, path, error);
}

static void free_recording(void *recording)
{
    recording_free(recording);
}

gboolean open_each(char *const *paths, const struct import_options *options,
                   struct progress *progress, recording_taker *take, void *context, GError **error)
{
    static const struct import_options no_options;
    g_autoptr(GPtrArray) files = open_list_files(paths);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(free_recording);
    g_autoptr(GHashTable) families = find_families((char **)files->pdata);
    g_autoptr(GHashTable) series = heap_text_find_series((char **)files->pdata);
    struct opening opening = {options ?: &no_options, recordings, families, series};
    for (size_t i = 0; i < files->len; i++) {
        progress_report(progress, "reading files", i, files->len);
        if (!open_operand(&opening, files->pdata[i], error))
            return FALSE;
        while (recordings->len)
            if (!take(context, g_ptr_array_steal_index(recordings, 0), error))
                return FALSE;
    }
    progress_report(progress, NULL, 0, 0);
    return TRUE;
}

static gboolean keep(void *recordings, struct recording *recording, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(recordings, recording);
    return TRUE;
}

GPtrArray *open_files(char *const *paths, const struct import_options *options,
                      struct progress *progress, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(free_recording);
    return open_each(paths, options, progress, keep, recordings, error)
               ? g_steal_pointer(&recordings)
               : NULL;
}
