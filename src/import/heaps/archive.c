/* For each time T, an archive has T.snapshot, T-mmap.json and T-nheap.json; and one syms.json. */
#include "base/error.h"
#include "import/heaps/archive_files.h"
#include "import/heaps/heaps.h"
#include "import/heaps/json_stacks.h"
#include "profile/imported.h"
#include "profile/maps_profile.h"

#define MARKER ".snapshot"

/* Nanoseconds since 1970, for 2014-07-02_04-49-52-123456; else -1. The zone is not recorded. */
static int64_t read_time(const char *stamp)
{
    if (!g_regex_match_simple("^[12]\\d{3}-\\d\\d-\\d\\d_(\\d\\d-){3}\\d{6}$", stamp, G_REGEX_RAW,
                              0))
        return -1;
    g_autofree char *text = g_strdup_printf("%.10sT%.2s:%.2s:%.2s.%sZ", stamp, stamp + 11,
                                            stamp + 14, stamp + 17, stamp + 20);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    int64_t nanoseconds;
    if (!time || __builtin_mul_overflow(g_date_time_to_unix(time) * G_USEC_PER_SEC +
                                            g_date_time_get_microsecond(time),
                                        1000, &nanoseconds))
        return -1;
    return nanoseconds;
}

/* In order of time. */
static GList *list_stamps(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GList *stamps = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *stamp =
            g_str_has_suffix(name, MARKER) ? g_strndup(name, strlen(name) - strlen(MARKER)) : NULL;
        if (stamp && read_time(stamp) >= 0)
            stamps = g_list_prepend(stamps, g_steal_pointer(&stamp));
    }
    return g_list_sort(stamps, (GCompareFunc)strcmp);
}

bool import_archive_recognise(const char *folder)
{
    GList *stamps = list_stamps(folder);
    bool has_any = stamps;
    g_list_free_full(stamps, g_free);
    return has_any;
}

static gboolean read_file(struct archive *archive, const char *path, archive_reader *read,
                          GError **error)
{
    OWNED(input) input = input_open_side_file(path, error);
    if (!input)
        return FALSE;
    input_begin_text(input);
    OWNED(json_reader) json = json_reader_new(input);
    read(archive, json);
    if (json_finish_file(json, archive->recording, error))
        return input_check(input, error);
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

static gboolean add_mappings(struct archive *archive, const char *path, uint32_t snapshot,
                             GError **error)
{
    g_autoptr(GArray) runs = archive->runs = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    if (!read_file(archive, path, archive_read_mappings, error))
        return FALSE;
    mappings_sort(archive->mappings);
    const struct mapping *all = (const struct mapping *)archive->mappings->data;
    for (size_t i = 1; i < archive->mappings->len; i++)
        if (all[i].start < all[i - 1].end)
            return fail(error, ERROR_FAILED, "%s: two mappings hold the address %" G_GUINT64_FORMAT,
                        path, all[i].start);
    page_runs_sort(runs);
    struct mapping_table table = {0, snapshot, ARCHIVE_PAGE_SIZE, g_array_ref(archive->mappings),
                                  page_runs_pack(runs, ARCHIVE_PAGE_SIZE)};
    recording_add_maps_profile(archive->recording, &table);
    recording_add_mapping_table(archive->recording, table);
    return TRUE;
}

static gboolean add_heap(struct archive *archive, const char *path, uint32_t snapshot,
                         GError **error)
{
    OWNED(stack_tree) stacks = archive->stacks = stack_tree_new();
    OWNED(heap_blocks) blocks = archive->blocks = heap_blocks_new();
    archive->lacks_resident = false;
    if (!read_file(archive, path, archive_read_heap, error) || !stack_tree_check(stacks, error))
        return FALSE;
    address_book_name_stacks(archive->book, archive->mappings, stacks);
    struct heap_target target = {archive->recording, .snapshot = snapshot};
    g_autofree uint32_t *leaves =
        stack_tree_store(stacks, TRIM_ALLOCATOR, archive->recording, &target.tree);
    target.leaves = leaves;
    heap_blocks_store(blocks, archive->lacks_resident ? 0 : 1U << FIGURE_RESIDENT, &target);
    return TRUE;
}

static gboolean add_snapshot(struct archive *archive, const char *folder, const char *stamp,
                             int64_t start, GError **error)
{
    struct recording *recording = archive->recording;
    g_autofree char *maps = g_strdup_printf("%s/%s-mmap.json", folder, stamp);
    g_autofree char *heap = g_strdup_printf("%s/%s-nheap.json", folder, stamp);
    bool has_maps = g_file_test(maps, G_FILE_TEST_EXISTS);
    bool has_heap = g_file_test(heap, G_FILE_TEST_EXISTS);
    if (!has_maps)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s is missing", maps);
    if (!has_maps && !has_heap)
        return TRUE;
    recording->duration = read_time(stamp) - start;
    uint32_t snapshot =
        recording_add_snapshot(recording, (struct snapshot){recording->duration, g_strdup(stamp)});
    g_autoptr(GArray) mappings = archive->mappings = mappings_new();
    return (!has_maps || add_mappings(archive, maps, snapshot, error)) &&
           (!has_heap || add_heap(archive, heap, snapshot, error));
}

struct recording *import_archive(const char *folder, const struct import_options *options,
                                 GError **error)
{
    OWNED(recording) recording = heap_recording_new(ARCHIVE_RECORDER);
    OWNED(address_book) book = address_book_new(recording, options);
    g_autoptr(GHashTable) symbols = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(ARCHIVE_PAGE_SIZE);
    struct archive archive = {recording, book, symbols, .strings = strings};
    g_autofree char *path = g_build_filename(folder, "syms.json", NULL);
    gboolean is_read = !g_file_test(path, G_FILE_TEST_EXISTS) ||
                       read_file(&archive, path, archive_read_symbols, error);
    GList *stamps = list_stamps(folder);
    for (const GList *stamp = stamps; is_read && stamp; stamp = stamp->next)
        is_read = add_snapshot(&archive, folder, stamp->data, read_time(stamps->data), error);
    g_list_free_full(stamps, g_free);
    if (is_read && !recording->profiles->len)
        is_read = fail(error, ERROR_FAILED, "%s: no snapshot has its mappings or its heap", folder);
    return is_read ? g_steal_pointer(&recording) : NULL;
}
