/* The list of recordings. A file is looked into once, and again when it has changed. */
#include <dirent.h>
#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "recording/file.h"
#include "server/shelf_folder.h"
#include "server/shelf_state.h"
#include "view/json.h"

struct row {
    struct stat status;
    GString *text;
};

struct listed {
    const char *id, *name;
    const struct stat *status;         /* or NULL */
    const struct recording *recording; /* or NULL, with an error */
    const char *error;
    bool is_given, is_finished;
};

static void row_free(void *pointer)
{
    struct row *row = pointer;
    g_string_free(row->text, TRUE);
    g_free(row);
}

/* What was run, or else the first process that was looked at. */
static char *command_of(const struct recording *recording)
{
    if (recording->command)
        return text_shell_command(recording->command);
    if (!recording->images->len)
        return NULL;
    const struct image *image = &g_array_index(recording->images, struct image, 0);
    return image->arguments && *image->arguments ? text_shell_command(image->arguments)
                                                 : g_strdup(image->name);
}

static void append_row(GString *text, struct listed listed)
{
    const struct recording *recording = listed.recording;
    g_autofree char *command = recording ? command_of(recording) : NULL;
    int64_t written =
        listed.status ? CLAMP(listed.status->st_mtime, 0, UINT32_MAX) * SECOND : METRIC_UNKNOWN;
    json_append_string(text, "{\"id\":", listed.id);
    json_append_string(text, ",\"name\":", listed.name);
    json_append_string(text, ",\"recorder\":", recording ? recording->recorder : NULL);
    json_append_string(text, ",\"command\":", command);
    json_append_string(text, ",\"machine\":", recording ? recording_machine(recording) : NULL);
    json_append_value(text, ",\"time\":", (recording ? recording->start_time : 0) ?: written);
    json_append_value(text, ",\"duration\":", recording ? recording->duration : METRIC_UNKNOWN);
    json_append_value(text, ",\"size\":", listed.status ? listed.status->st_size : METRIC_UNKNOWN);
    json_append_flag(text, ",\"is_given\":", listed.is_given);
    json_append_flag(text, ",\"is_uploaded\":", recording && recording->is_uploaded);
    if (listed.is_given || !recording)
        g_string_append(text, ",\"is_finished\":null");
    else
        json_append_flag(text, ",\"is_finished\":", listed.is_finished);
    json_append_string(text, ",\"error\":", listed.error);
    g_string_append(text, ",\"snapshots\":[");
    for (size_t i = 0; recording && i < recording->snapshots->len; i++) {
        const struct snapshot *snapshot = &g_array_index(recording->snapshots, struct snapshot, i);
        json_append_value(text, i ? ",{\"time\":" : "{\"time\":", snapshot->time);
        json_append_string(text, ",\"label\":", snapshot->label);
        g_string_append_c(text, '}');
    }
    g_string_append(text, "]}");
}

static struct row *row_new(const char *id, const char *path, const struct stat *status)
{
    g_autoptr(GError) failure = NULL;
    struct listed listed = {id, text_base_name(path), .status = status};
    OWNED(recording) recording = recording_read_outline(path, &listed.is_finished, &failure);
    listed.recording = recording;
    listed.error = failure ? failure->message : NULL;
    struct row row = {*status, g_string_new(NULL)};
    append_row(row.text, listed);
    return g_memdup2(&row, sizeof row);
}

static struct row *renew_row(struct shelf *shelf, const char *id, const char *path,
                             const struct stat *status)
{
    struct row *old = shelf->rows ? g_hash_table_lookup(shelf->rows, id) : NULL;
    if (old && shelf_is_unchanged(&old->status, status))
        return g_memdup2(&(struct row){*status, g_string_new(old->text->str)}, sizeof *old);
    shelf_note_seen(shelf, id);
    return row_new(id, path, status);
}

static GString *begin_row(GString *text)
{
    return g_string_append(text, text->str[text->len - 1] == '[' ? "\n" : ",\n");
}

static gboolean append_stored(struct shelf *shelf, const char *folder, GString *text,
                              GError **error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT || fail_errno(error, "cannot read the folder %s", folder);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->listing_lock);
    GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, row_free);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        g_autofree char *id = shelf_id_of(entry->d_name);
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        struct stat status;
        if (!id || !shelf_is_file(path, &status) || shelf_is_original(shelf, &status))
            continue;
        struct row *row = renew_row(shelf, id, path, &status);
        g_string_append(begin_row(text), row->text->str);
        g_hash_table_insert(rows, g_steal_pointer(&id), row);
    }
    closedir(entries);
    g_clear_pointer(&shelf->rows, g_hash_table_unref);
    shelf->rows = rows;
    return TRUE;
}

gboolean shelf_list(struct shelf *shelf, GString *text, GError **error)
{
    g_autofree char *folder = shelf_folder(error);
    if (!folder)
        return FALSE;
    g_string_append_c(text, '[');
    for (size_t i = 0; i < shelf->given->len; i++) {
        const struct given *given = &g_array_index(shelf->given, struct given, i);
        append_row(begin_row(text),
                   (struct listed){given->id, given->name, given->fd >= 0 ? &given->status : NULL,
                                   subject_recordings(given->subject)->pdata[0], .is_given = true});
    }
    if (!append_stored(shelf, folder, text, error))
        return FALSE;
    g_string_append(text, "]\n");
    return TRUE;
}
