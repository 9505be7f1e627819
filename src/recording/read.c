#include "base/error.h"
#include "recording/chunk.h"
#include "recording/file.h"
#include "recording/load.h"
#include "recording/save.h"

enum {
    LONGEST_SQL = 1000,
};

static gboolean fail_damaged(GError **error, const char *cause)
{
    return fail(error, ERROR_FAILED, "is damaged: %s", cause);
}

static void distrust(sqlite3 *database)
{
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_exec(database, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
}

static sqlite3 *open_in_memory(GBytes *bytes)
{
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK)
        g_error("sqlite: %s", sqlite3_errmsg(database));
    distrust(database);
    sqlite3_int64 size = (sqlite3_int64)g_bytes_get_size(bytes);
    sqlite3_deserialize(database, "main", (void *)g_bytes_get_data(bytes, NULL), size, size,
                        SQLITE_DESERIALIZE_READONLY);
    sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, LONGEST_SQL);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, (int)MIN(size, INT_MAX));
    return database;
}

static bool has_only_answer(sqlite3 *database, const char *query, const char *answer)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    return sqlite3_prepare_v2(database, query, -1, &statement, NULL) == SQLITE_OK &&
           sqlite3_step(statement) == SQLITE_ROW &&
           g_strcmp0((const char *)sqlite3_column_text(statement, 0), answer) == 0 &&
           sqlite3_step(statement) == SQLITE_DONE;
}

static gboolean read_chunks(sqlite3 *database, struct recording *recording, bool is_outline,
                            bool *finished, GError **error)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    sqlite3_prepare_v2(
        database,
        is_outline ? "SELECT kind, checksum, iif(kind = 2, NULL, data) FROM chunks ORDER BY id"
                   : "SELECT kind, checksum, data FROM chunks ORDER BY id",
        -1, &rows, NULL);
    g_autoptr(GPtrArray) long_columns =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GBytes) history = g_bytes_new(NULL, 0);
    uint32_t checksum = 0;
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        int64_t kind = sqlite3_column_int64(rows, 0);
        if (is_outline && kind == CHUNK_COLUMN) {
            checksum = (uint32_t)sqlite3_column_int64(rows, 1);
            continue;
        }
        const void *data = sqlite3_column_blob(rows, 2);
        size_t size = data ? (size_t)sqlite3_column_bytes(rows, 2) : 0;
        checksum = chunk_checksum(checksum, (uint8_t)kind, data, size);
        if (checksum != sqlite3_column_int64(rows, 1))
            return fail_damaged(error, "a checksum does not match");
        if (kind == CHUNK_COLUMN) {
            g_ptr_array_add(long_columns, g_bytes_new(data, size));
        } else if (kind == CHUNK_SAVE || kind == CHUNK_LAST_SAVE) {
            g_autoptr(GBytes) chunk = g_bytes_new_static(data, size);
            if (!save_apply(recording, chunk, is_outline ? NULL : long_columns, &history))
                return fail_damaged(error, "a save cannot be decoded");
            g_ptr_array_set_size(long_columns, 0);
            *finished = kind == CHUNK_LAST_SAVE;
        }
    }
    if (status != SQLITE_DONE)
        return fail_damaged(error, sqlite3_errstr(status));
    return recording->recorder || fail_damaged(error, "it has no header");
}

/* A recorder may save the profiles of a snapshot first, and the snapshot when it is complete. */
static void mark_unfinished(struct recording *recording)
{
    const GArray *profiles = recording->profiles;
    if (profiles->len && g_array_index(profiles, struct profile, profiles->len - 1).snapshot ==
                             recording->snapshots->len)
        recording_add_snapshot(recording, (struct snapshot){.time = recording->duration});
    recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                       "the recorder was stopped, or is still running: this is what it had saved");
}

static gboolean read_into(struct recording *recording, const char *path, bool *finished,
                          GError **error)
{
    g_autoptr(GBytes) bytes = load_database(path, error);
    if (!bytes)
        return FALSE;
    g_autoptr(sqlite3) database = open_in_memory(bytes);
    if (!has_only_answer(database, "SELECT sql FROM sqlite_schema", CHUNK_TABLE))
        return fail_damaged(error, "its table is not that of a recording");
    /* Checksums cannot tell that the last chunks are gone from a page. */
    if (!has_only_answer(database, "PRAGMA quick_check(1)", "ok"))
        return fail_damaged(error, "its pages do not fit together");
    if (!read_chunks(database, recording, false, finished, error))
        return FALSE;
    if (!*finished)
        mark_unfinished(recording);
    return schema_check(recording, error);
}

static struct recording *read_whole(const char *path, bool *finished, GError **error)
{
    OWNED(recording) recording = recording_new(NULL);
    if (!read_into(recording, path, finished, error)) {
        g_prefix_error(error, "%s ", path);
        return NULL;
    }
    recording->source = g_strdup(path);
    return g_steal_pointer(&recording);
}

struct recording *recording_read(const char *path, GError **error)
{
    return read_whole(path, &(bool){false}, error);
}

/* To SQLite, an immutable file has no journal and no locks: it opens nothing else, nor writes. */
static bool skim_into(struct recording *recording, const char *path, bool *finished)
{
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
    g_autofree char *identity = g_strdup_printf("%d", LENS_APPLICATION_ID);
    g_autofree char *version = g_strdup_printf("%d", LENS_VERSION);
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(uri, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) != SQLITE_OK)
        return false;
    distrust(database);
    sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, LONGEST_SQL);
    return has_only_answer(database, "PRAGMA application_id", identity) &&
           has_only_answer(database, "PRAGMA user_version", version) &&
           has_only_answer(database, "SELECT sql FROM sqlite_schema", CHUNK_TABLE) &&
           read_chunks(database, recording, true, finished, NULL);
}

/* The whole read copes with a save that is under way or was cut off, and says what is wrong. */
struct recording *recording_read_outline(const char *path, bool *is_finished, GError **error)
{
    OWNED(recording) recording = recording_new(NULL);
    *is_finished = false;
    return skim_into(recording, path, is_finished) ? g_steal_pointer(&recording)
                                                   : read_whole(path, is_finished, error);
}
