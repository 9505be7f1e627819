/* Files come onto the shelf, and leave it. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "jobs/open.h"
#include "recording/chunk.h"
#include "recording/file.h"
#include "recording/load.h"
#include "recording/place.h"
#include "server/shelf_folder.h"
#include "server/shelf_state.h"

#define LONGEST_STEM 60

int shelf_open_scratch(struct shelf *shelf G_GNUC_UNUSED, GError **error)
{
    g_autofree char *folder = shelf_folder_make(error);
    if (!folder)
        return -1;
    g_autofree char *beside = g_build_filename(folder, "upload", NULL), *path = NULL;
    int fd = place_make_private(AT_FDCWD, beside, &path, error);
    if (fd < 0)
        g_prefix_error(error, "cannot make a file in %s: ", folder);
    else
        unlink(path);
    return fd;
}

/* As much of an untrusted name as is at ease in a file's name, a URL and a shell. */
static char *stem_of(const char *name)
{
    g_autofree char *stem = g_strndup(text_base_name(name), LONGEST_STEM);
    g_strcanon(stem, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    const char *start = stem + strspn(stem, "-._");
    return g_strdup(*start ? start : "unnamed");
}

/* No id is given twice, so a link to a deleted recording never leads to another. */
static char *promise_path(struct shelf *shelf, const char *stem, char **id, GError **error)
{
    g_autofree char *folder = shelf_folder_make(error);
    if (!folder)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    for (unsigned number = 1;; number++) {
        g_autofree char *tried =
            number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%u", stem, number);
        g_autofree char *path = shelf_path_of(folder, tried);
        if (g_hash_table_contains(shelf->promised, tried) ||
            g_hash_table_contains(shelf->seen, tried) || lstat(path, &(struct stat){0}) == 0)
            continue;
        g_hash_table_add(shelf->promised, g_strdup(tried));
        *id = g_steal_pointer(&tried);
        return g_steal_pointer(&path);
    }
}

char *shelf_new_path(struct shelf *shelf, const char *recorder, const char *program, int pid,
                     char **id, GError **error)
{
    g_autofree char *name = stem_of(program);
    g_autofree char *stem = g_strdup_printf("%s.%s.%d", recorder, name, pid);
    return promise_path(shelf, stem, id, error);
}

static void rename_in(char **text, const char *path, const char *name)
{
    GString *renamed = g_string_new(*text);
    g_string_replace(renamed, path, name, 0);
    g_free(*text);
    *text = g_string_free(renamed, FALSE);
}

/* The readers know the file by its descriptor, and the user by its name. */
static struct recording *read_upload(int fd, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GPtrArray) recordings = open_files(
        (char *[]){path, NULL}, &(struct import_options){.is_upload = true}, NULL, error);
    if (!recordings) {
        rename_in(&(*error)->message, path, name);
        return NULL;
    }
    struct recording *recording = g_ptr_array_steal_index(recordings, 0);
    for (size_t i = 0; i < recording->notes->len; i++)
        rename_in(&g_array_index(recording->notes, struct note, i).text, path, name);
    recording->is_uploaded = true;
    return recording;
}

char *shelf_add_upload(struct shelf *shelf, int fd, const char *name, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->importing);
    OWNED(recording) recording = read_upload(fd, name, error);
    if (!recording)
        return NULL;
    g_autofree char *stem = stem_of(name), *id = NULL;
    if (g_str_has_suffix(stem, ".lens"))
        *strrchr(stem, '.') = '\0';
    g_autofree char *path = promise_path(shelf, stem, &id, error);
    OWNED(recording_writer) writer = path ? recording_writer_open(path, error) : NULL;
    if (!writer || !recording_writer_finish(writer, recording, error))
        return NULL;
    shelf_note_seen(shelf, id);
    return g_steal_pointer(&id);
}

/* A file with a journal can be in mid-save, so its bytes alone may be no recording. */
static gboolean download_stored(const char *path, struct reply *reply, GError **error)
{
    g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
    struct stat status;
    g_autoptr(GBytes) saved = shelf_is_file(journal, &status) ? load_database(path, NULL) : NULL;
    reply->download_name = g_path_get_basename(path);
    if (saved) {
        g_string_append_len(reply->output.text, g_bytes_get_data(saved, NULL),
                            (gssize)g_bytes_get_size(saved));
        return TRUE;
    }
    reply->file_fd = file_open_located(open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC), &status);
    return reply->file_fd >= 0 || fail(error, ERROR_FAILED, "%s is empty, or not readable", path);
}

gboolean shelf_download(struct shelf *shelf, const char *id, struct reply *reply, GError **error)
{
    reply->media_type = "application/octet-stream";
    const struct given *given = shelf_given(shelf, id);
    if (given) {
        reply->download_name = g_strdup(given->name);
        reply->file_fd = fcntl(given->fd, F_DUPFD_CLOEXEC, 0);
        return reply->file_fd >= 0 ||
               fail(error, ERROR_FAILED, "this recording did not come from a single file");
    }
    g_autofree char *path = shelf_locate(shelf, id, &(struct stat){0}, error);
    return path && download_stored(path, reply, error);
}

gboolean shelf_delete(struct shelf *shelf, const char *id, GError **error)
{
    struct stat status;
    bool is_given = shelf_given(shelf, id) != NULL;
    g_autofree char *path = is_given ? NULL : shelf_locate(shelf, id, &status, error);
    if (is_given || (path && shelf_is_original(shelf, &status)))
        return fail(error, ERROR_DENIED, "a file of the command line is never deleted");
    if (!path)
        return FALSE;
    if (unlink(path) != 0 && errno != ENOENT)
        return fail_errno(error, "cannot delete %s", path);
    place_remove_journal(AT_FDCWD, path);
    shelf_cache_forget(shelf->cache, path);
    return TRUE;
}
