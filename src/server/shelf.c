#include "server/shelf_state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "server/shelf_folder.h"
#include "view/catalogue.h"

#define PASSING_PREFIX "_passing-"

static void given_clear(void *pointer)
{
    struct given *given = pointer;
    g_free(given->id);
    g_free(given->name);
    subject_free(given->subject);
    if (given->fd >= 0)
        close(given->fd);
}

static void add_given(struct shelf *shelf, struct recording *recording)
{
    const char *path = recording->source;
    const char *program = recording->command ? *recording->command : recording->recorder;
    struct given given = {.id = g_strdup_printf("_%u", shelf->given->len + 1),
                          .name = g_path_get_basename(path ?: program),
                          .subject = subject_of_recording(recording)};
    given.fd = path ? file_open_located(open(path, O_PATH | O_CLOEXEC), &given.status) : -1;
    g_array_append_val(shelf->given, given);
}

struct shelf *shelf_new(char *const *files, GPtrArray *recordings)
{
    struct shelf *shelf = g_new0(struct shelf, 1);
    shelf->given = g_array_new(FALSE, FALSE, sizeof(struct given));
    g_array_set_clear_func(shelf->given, given_clear);
    while (recordings->len)
        add_given(shelf, g_ptr_array_steal_index(recordings, 0));
    shelf->originals = g_array_new(FALSE, FALSE, sizeof(struct stat));
    for (struct stat status; *files; files++)
        if (stat(*files, &status) == 0)
            g_array_append_val(shelf->originals, status);
    shelf->cache = shelf_cache_new();
    shelf->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    shelf->promised = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_init(&shelf->lock);
    g_mutex_init(&shelf->listing_lock);
    g_mutex_init(&shelf->importing);
    return shelf;
}

void shelf_free(struct shelf *shelf)
{
    g_array_unref(shelf->given);
    g_array_unref(shelf->originals);
    shelf_cache_free(shelf->cache);
    g_hash_table_unref(shelf->seen);
    g_hash_table_unref(shelf->promised);
    for (size_t i = 0; i < MOST_PASSING; i++)
        g_clear_pointer(&shelf->passing[i], subject_free);
    g_clear_pointer(&shelf->rows, g_hash_table_unref);
    g_mutex_clear(&shelf->lock);
    g_mutex_clear(&shelf->listing_lock);
    g_mutex_clear(&shelf->importing);
    g_free(shelf);
}

const struct given *shelf_given(const struct shelf *shelf, const char *id)
{
    for (size_t i = 0; i < shelf->given->len; i++)
        if (g_str_equal(g_array_index(shelf->given, struct given, i).id, id))
            return &g_array_index(shelf->given, struct given, i);
    return NULL;
}

const char *shelf_first_place(const struct shelf *shelf)
{
    return shelf->given->len > 1 ? "#/recordings" : shelf->given->len ? "#/recording/_1" : "";
}

const char *shelf_find_given(const struct shelf *shelf, const char *profile)
{
    for (size_t i = 0; i < shelf->given->len; i++) {
        const struct given *given = &g_array_index(shelf->given, struct given, i);
        if (catalogue_has_profile(subject_recordings(given->subject), profile))
            return given->id;
    }
    return NULL;
}

bool shelf_is_original(const struct shelf *shelf, const struct stat *status)
{
    for (size_t i = 0; i < shelf->originals->len; i++) {
        const struct stat *original = &g_array_index(shelf->originals, struct stat, i);
        if (original->st_dev == status->st_dev && original->st_ino == status->st_ino)
            return true;
    }
    return false;
}

void shelf_note_seen(struct shelf *shelf, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    g_hash_table_add(shelf->seen, g_strdup(id));
}

char *shelf_locate(struct shelf *shelf, const char *id, struct stat *status, GError **error)
{
    g_autofree char *folder = shelf_folder(error);
    if (!folder)
        return NULL;
    g_autofree char *path = shelf_path_of(folder, id);
    if (path && shelf_is_file(path, status)) {
        shelf_note_seen(shelf, id);
        return g_steal_pointer(&path);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    if (g_hash_table_contains(shelf->seen, id))
        fail(error, ERROR_GONE, "the recording '%s' is no longer in %s", id, folder);
    else
        fail(error, ERROR_ABSENT, "there is no recording '%s'", id);
    return NULL;
}

char *shelf_add_passing(struct shelf *shelf, struct recording *recording)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    struct subject **place = &shelf->passing[++shelf->passing_count % MOST_PASSING];
    g_clear_pointer(place, subject_free);
    *place = subject_of_recording(recording);
    return g_strdup_printf(PASSING_PREFIX "%" PRIu64, shelf->passing_count);
}

static struct subject *open_passing(struct shelf *shelf, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    guint64 number;
    if (!g_ascii_string_to_unsigned(id + strlen(PASSING_PREFIX), 10, 0, shelf->passing_count,
                                    &number, NULL) ||
        !number)
        fail(error, ERROR_ABSENT, "there is no recording '%s'", id);
    else if (shelf->passing_count - number >= MOST_PASSING)
        fail(error, ERROR_GONE, "this was kept only for a while: take it again");
    else
        return subject_ref(shelf->passing[number % MOST_PASSING]);
    return NULL;
}

struct subject *shelf_open(struct shelf *shelf, const char *id, GError **error)
{
    const struct given *given = shelf_given(shelf, id);
    if (given)
        return subject_ref(given->subject);
    if (g_str_has_prefix(id, PASSING_PREFIX))
        return open_passing(shelf, id, error);
    struct stat status;
    g_autofree char *path = shelf_locate(shelf, id, &status, error);
    return path ? shelf_cache_open(shelf->cache, path, &status, error) : NULL;
}
