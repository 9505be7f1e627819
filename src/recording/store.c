#include "recording/store.h"

#include <errno.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "recording/descriptors.h"
#include "recording/place.h"

enum {
    /* Small pages waste little, and large ones take fewer system calls. */
    SMALL_PAGE = 512,
    LARGE_PAGE = 8192,
    LARGE_FIRST_SAVE = 512 * 1024,
    BUSY_MILLISECONDS = 5000,
};

struct store {
    char *path;
    int folder_fd, fd; /* -1 before the first save */
    int journal_fd;    /* open while `database` is */
    sqlite3 *database; /* NULL before the second, and after the last */
    bool must_keep_journal;
    uint32_t checksum;
    GBytes *history;
};

/* One save, ready to be written. */
struct transaction {
    const GPtrArray *long_columns;
    GBytes *chunk;
    enum chunk_kind kind;
    uint32_t checksum;
};

struct store *store_new(const char *path)
{
    struct store *store = g_new(struct store, 1);
    *store = (struct store){
        .path = g_strdup(path), .folder_fd = -1, .fd = -1, .history = g_bytes_new(NULL, 0)};
    return store;
}

bool store_is_lost(const struct store *store)
{
    return store->fd >= 0 && !place_holds(store->path, store->fd);
}

static void disconnect(struct store *store)
{
    if (!store->database)
        return;
    g_clear_pointer(&store->database, sqlite3_close_v2);
    close(store->journal_fd);
    if (!store->must_keep_journal && (!store_is_lost(store) || access(store->path, F_OK) != 0))
        place_remove_journal(store->folder_fd, text_base_name(store->path));
}

void store_free(struct store *store)
{
    disconnect(store);
    if (store->fd >= 0)
        close(store->fd);
    if (store->folder_fd >= 0)
        close(store->folder_fd);
    g_bytes_unref(store->history);
    g_free(store->path);
    g_free(store);
}

static gboolean fail_sqlite(sqlite3 *database, GError **error)
{
    int code = sqlite3_errcode(database), cause = 0;
    if (code == SQLITE_FULL)
        cause = ENOSPC;
    else if (code == SQLITE_IOERR)
        cause = descriptors_last_error();
    return fail(error, error_code_of_errno(cause), "%s",
                cause ? g_strerror(cause) : sqlite3_errmsg(database));
}

static gboolean execute(sqlite3 *database, const char *sql, GError **error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sqlite(database, error);
}

/* Nothing waits for the disk: a save survives the death of proclens, not that of the machine. */
static sqlite3 *connect_to(int fd, int journal_fd, const char *settings, GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    if (descriptors_connect(fd, journal_fd, &database) != SQLITE_OK) {
        fail_sqlite(database, error);
        return NULL;
    }
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    if (!execute(database, "PRAGMA synchronous = OFF", error) ||
        !execute(database, settings, error))
        return NULL;
    return g_steal_pointer(&database);
}

static bool insert(sqlite3_stmt *statement, enum chunk_kind kind, GBytes *chunk, uint32_t *checksum)
{
    size_t size;
    const void *data = g_bytes_get_data(chunk, &size);
    *checksum = chunk_checksum(*checksum, kind, data, size);
    sqlite3_reset(statement);
    sqlite3_bind_int(statement, 1, kind);
    sqlite3_bind_int64(statement, 2, *checksum);
    return sqlite3_bind_blob64(statement, 3, data, size, SQLITE_STATIC) == SQLITE_OK &&
           sqlite3_step(statement) == SQLITE_DONE;
}

static gboolean insert_and_commit(sqlite3 *database, struct transaction *transaction,
                                  GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    bool inserted = sqlite3_prepare_v2(database, "INSERT INTO chunks VALUES(NULL, ?, ?, ?)", -1,
                                       &statement, NULL) == SQLITE_OK;
    for (size_t i = 0; inserted && i < transaction->long_columns->len; i++)
        inserted = insert(statement, CHUNK_COLUMN, transaction->long_columns->pdata[i],
                          &transaction->checksum);
    if (!inserted ||
        !insert(statement, transaction->kind, transaction->chunk, &transaction->checksum))
        return fail_sqlite(database, error);
    return execute(database, "COMMIT", error);
}

/* Needs no journal, since the file has no name that anybody knows. */
static gboolean fill_private(int fd, struct transaction *transaction, GError **error)
{
    size_t size = g_bytes_get_size(transaction->chunk);
    for (size_t i = 0; i < transaction->long_columns->len; i++)
        size += g_bytes_get_size(transaction->long_columns->pdata[i]);
    g_autofree char *settings = g_strdup_printf(
        "PRAGMA page_size = %d; PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = %d;"
        "PRAGMA user_version = %d;" CHUNK_TABLE,
        size < LARGE_FIRST_SAVE ? SMALL_PAGE : LARGE_PAGE, LENS_APPLICATION_ID, LENS_VERSION);
    g_autoptr(sqlite3) database = connect_to(fd, -1, settings, error);
    return database && insert_and_commit(database, transaction, error);
}

static gboolean create_file(struct store *store, struct transaction *transaction, GError **error)
{
    if (store->folder_fd < 0 && (store->folder_fd = folder_open_above(store->path)) < 0)
        return fail_errno(error, "its folder is gone, or has become a link");
    const char *name = text_base_name(store->path);
    g_autofree char *private_name = NULL;
    int fd = place_make_private(store->folder_fd, name, &private_name, error);
    if (fd < 0)
        return FALSE;
    if (!fill_private(fd, transaction, error) ||
        !place_publish(store->folder_fd, private_name, name, error)) {
        unlinkat(store->folder_fd, private_name, 0);
        close(fd);
        return FALSE;
    }
    store->fd = fd;
    return TRUE;
}

static gboolean connect_with_journal(struct store *store, GError **error)
{
    const char *name = text_base_name(store->path);
    if ((store->journal_fd = place_make_journal(store->folder_fd, name, error)) < 0)
        return FALSE;
    store->database =
        connect_to(store->fd, store->journal_fd, "PRAGMA journal_mode = PERSIST", error);
    if (!store->database) {
        close(store->journal_fd);
        place_remove_journal(store->folder_fd, name);
    }
    return store->database != NULL;
}

static gboolean extend_file(struct store *store, struct transaction *transaction, GError **error)
{
    if (!store->database && !connect_with_journal(store, error))
        return FALSE;
    chunk_file_lock(store->fd, LOCK_EX);
    gboolean saved = execute(store->database, "BEGIN IMMEDIATE", error) &&
                     insert_and_commit(store->database, transaction, error);
    if (!saved)
        execute(store->database, "ROLLBACK", NULL);
    /* A read completes a rollback that an I/O error put off. */
    store->must_keep_journal = !saved && !execute(store->database, "PRAGMA user_version", NULL);
    flock(store->fd, LOCK_UN);
    return saved;
}

/* A write past RLIMIT_FSIZE raises SIGXFSZ in the writing thread, which would end the process. */
static gboolean write_within_limit(struct store *store, struct transaction *transaction,
                                   GError **error)
{
    sigset_t size_signal, old_mask;
    sigemptyset(&size_signal);
    sigaddset(&size_signal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &size_signal, &old_mask);
    gboolean saved = (store->fd < 0 ? create_file : extend_file)(store, transaction, error);
    if (!saved && sigtimedwait(&size_signal, NULL, &(struct timespec){0}) == SIGXFSZ) {
        g_clear_error(error);
        fail(error, ERROR_FAILED, "it would exceed the file size limit (ulimit -f)");
    }
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    return saved;
}

gboolean store_append(struct store *store, const struct save *save, enum chunk_kind kind,
                      GError **error)
{
    g_autoptr(GBytes) chunk = save_compress(save, store->history);
    struct transaction transaction = {save->long_columns, chunk, kind, store->checksum};
    if (!write_within_limit(store, &transaction, error))
        return FALSE;
    store->checksum = transaction.checksum;
    g_bytes_unref(store->history);
    store->history = save_history(save->content->str, save->content->len);
    if (kind == CHUNK_LAST_SAVE)
        disconnect(store);
    return TRUE;
}
