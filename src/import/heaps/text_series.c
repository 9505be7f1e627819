/* Text profiles as recordings. The numbered dumps of one process are its snapshots. */
#include "base/text.h"
#include "import/heaps/addresses.h"
#include "import/heaps/heaps.h"
#include "import/heaps/rows.h"
#include "import/heaps/text_dump.h"
#include "profile/imported.h"

enum {
    HEAD_SIZE = 4096
};

static void add_dump(struct recording *recording, struct address_book *book, struct text_dump *dump,
                     const char *label)
{
    for (size_t i = 0; i < dump->scratch->notes->len; i++) {
        const struct note *note = &g_array_index(dump->scratch->notes, struct note, i);
        recording_add_note(recording, note->kind, NO_IMAGE, "%s", note->text);
    }
    for (size_t i = 0; i < dump->names->len; i++)
        address_book_enter(book, &g_array_index(dump->names, struct given_name, i));
    address_book_name_stacks(book, dump->mappings, dump->stacks);
    struct heap_target target = {recording, .snapshot = recording_add_snapshot(
                                                recording, (struct snapshot){0, g_strdup(label)})};
    g_autofree uint32_t *leaves =
        stack_tree_store(dump->stacks, TRIM_ALLOCATOR, recording, &target.tree);
    target.leaves = leaves;
    heap_rows_store(dump->rows, "heap", dump->figures, &target);
}

struct recording *import_heap_text(struct input *input, const struct import_options *options,
                                   GError **error)
{
    OWNED(text_dump) dump = text_dump_read(input, error);
    if (!dump)
        return NULL;
    struct recording *recording = heap_recording_new(DUMP_RECORDER);
    OWNED(address_book) book = address_book_new(recording, options);
    add_dump(recording, book, dump, NULL);
    return recording;
}

/* PREFIX.0001.heap of gperftools, and PREFIX.PID.1.i1.heap or PREFIX.PID.1.f.heap of jemalloc. */
static char *split_name(const char *path, uint64_t *number)
{
    if (!strstr(path, ".heap"))
        return NULL;
    g_auto(GStrv) parts =
        g_regex_split_simple("^(.*)\\.(\\d{4,}(?=\\.heap)|\\d+(?=\\.(?:[imu]\\d+|f)\\.heap))"
                             "(?:\\.\\w+)?\\.heap(?:\\.\\w+)?$",
                             path, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3)
        return NULL;
    *number = g_ascii_strtoull(parts[2], NULL, 10);
    return g_strdup(parts[1]);
}

static bool is_dump(const char *path)
{
    OWNED(input) input = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? input_open(path, NULL) : NULL;
    if (input)
        input_begin_text(input);
    return input && import_heap_text_recognise(input_peek(input, HEAD_SIZE));
}

static int compare_numbers(const void *left, const void *right, void *numbers)
{
    void *a = g_hash_table_lookup(numbers, *(char *const *)left);
    void *b = g_hash_table_lookup(numbers, *(char *const *)right);
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) -
           (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

GHashTable *heap_text_find_series(char *const *paths)
{
    GDestroyNotify release = (GDestroyNotify)g_ptr_array_unref;
    g_autoptr(GHashTable) by_prefix =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (; *paths; paths++) {
        uint64_t number;
        g_autofree char *prefix = split_name(*paths, &number);
        if (!prefix || !is_dump(*paths))
            continue;
        GPtrArray *series = g_hash_table_lookup(by_prefix, prefix);
        if (!series)
            g_hash_table_insert(by_prefix, g_steal_pointer(&prefix), series = g_ptr_array_new());
        g_ptr_array_add(series, *paths);
        g_hash_table_insert(numbers, *paths, GSIZE_TO_POINTER(number));
    }
    GHashTable *by_path = g_hash_table_new_full(NULL, NULL, NULL, release);
    g_autoptr(GList) all = g_hash_table_get_values(by_prefix);
    for (const GList *item = all; item; item = item->next) {
        GPtrArray *series = item->data;
        g_ptr_array_sort_with_data(series, compare_numbers, numbers);
        for (size_t i = 0; series->len > 1 && i < series->len; i++)
            g_hash_table_insert(by_path, series->pdata[i], g_ptr_array_ref(series));
    }
    return by_path;
}

/* Where the stack ends tells runs apart, even of a program that is always loaded at one address. */
static uint64_t find_fingerprint(const GArray *mappings)
{
    for (size_t i = mappings->len; i--;)
        if (g_str_equal(g_array_index(mappings, struct mapping, i).name, "[stack]"))
            return g_array_index(mappings, struct mapping, i).end;
    return 0;
}

static struct text_dump *read_file(const char *path, GError **error)
{
    OWNED(input) input = input_open(path, error);
    if (!input)
        return NULL;
    input_begin_text(input);
    OWNED(text_dump) dump = text_dump_read(input, error);
    if (!dump)
        g_prefix_error(error, "%s: ", path);
    else if (input_damage(input))
        recording_add_note(dump->scratch, NOTE_INCOMPLETE, NO_IMAGE, "%s is not whole: %s", path,
                           input_damage(input));
    return dump && input_check(input, error) ? g_steal_pointer(&dump) : NULL;
}

gboolean import_heap_text_series(const GPtrArray *paths, const struct import_options *options,
                                 GPtrArray *recordings, GError **error)
{
    struct recording *recording = NULL;
    OWNED(address_book) book = NULL;
    uint64_t run = 0;
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        OWNED(text_dump) dump = read_file(path, error);
        if (!dump)
            return FALSE;
        uint64_t fingerprint = find_fingerprint(dump->mappings);
        if (!recording || (run && fingerprint && fingerprint != run)) {
            g_clear_pointer(&book, address_book_free);
            g_ptr_array_add(recordings, recording = heap_recording_new(DUMP_RECORDER));
            book = address_book_new(recording, options);
            if (i)
                recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                                   "%s is of another run than the dump before it, so the two runs "
                                   "are added together",
                                   path);
        }
        run = fingerprint ?: run;
        add_dump(recording, book, dump, text_base_name(path));
    }
    return TRUE;
}
