#include "recording/load.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/error.h"
#include "recording/chunk.h"

/* The offsets and rules here are those of SQLite's "Database File Format". */
#define DATABASE_MAGIC "SQLite format 3"
#define JOURNAL_MAGIC "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
enum {
    HEADER_SIZE = 100,
    PAGE_SIZE_OFFSET = 16,
    PAGE_COUNT_OFFSET = 28,
    USER_VERSION_OFFSET = 60,
    APPLICATION_ID_OFFSET = 68,
    JOURNAL_CHECKSUM_STRIDE = 200,
};

struct contents {
    uint8_t *bytes;
    size_t size;
};

static uint32_t get_big_endian(struct cursor *cursor)
{
    return be32toh((uint32_t)cursor_unsigned(cursor, sizeof(uint32_t)));
}

static uint32_t header_word(const uint8_t *header, size_t offset)
{
    struct cursor word = cursor_over(header + offset, sizeof(uint32_t));
    return get_big_endian(&word);
}

/* Reads the first `size` bytes, or as many as there are. Sets errno on failure. */
static bool read_start(int fd, size_t size, struct contents *contents)
{
    *contents = (struct contents){.bytes = g_try_malloc(size + 1)};
    ssize_t got = contents->bytes ? 1 : -1;
    while (got > 0 && contents->size < size) {
        got = TEMP_FAILURE_RETRY(pread(fd, contents->bytes + contents->size, size - contents->size,
                                       (off_t)contents->size));
        contents->size += MAX(got, 0);
    }
    return got >= 0;
}

static uint32_t journal_checksum(uint32_t nonce, const uint8_t *page, size_t page_size)
{
    for (size_t at = page_size; at > JOURNAL_CHECKSUM_STRIDE;) {
        at -= JOURNAL_CHECKSUM_STRIDE;
        nonce += page[at];
    }
    return nonce;
}

/*
 * Undoes, in memory, the save that a killed writer had begun. SQLite would do it on disk, which
 * needs the right to write there, and would delete any file that the journal names as its parent.
 */
static void roll_back(struct contents *database, struct contents journal)
{
    struct cursor in = cursor_over(journal.bytes, journal.size);
    const uint8_t *magic = cursor_take(&in, strlen(JOURNAL_MAGIC));
    uint32_t record_count = get_big_endian(&in), nonce = get_big_endian(&in);
    size_t page_count = get_big_endian(&in), sector_size = get_big_endian(&in);
    size_t page_size = get_big_endian(&in);
    if (in.failed || memcmp(magic, JOURNAL_MAGIC, strlen(JOURNAL_MAGIC)) != 0 ||
        page_count * page_size > database->size)
        return;
    database->size = page_count * page_size;
    in = cursor_over(journal.bytes, journal.size);
    cursor_take(&in, sector_size);
    for (uint32_t i = 0; i < record_count; i++) {
        size_t number = get_big_endian(&in);
        const uint8_t *page = cursor_take(&in, page_size);
        uint32_t checksum = get_big_endian(&in);
        if (in.failed || checksum != journal_checksum(nonce, page, page_size))
            return;
        if (number >= 1 && number <= page_count)
            memcpy(database->bytes + (number - 1) * page_size, page, page_size);
    }
}

static void apply_journal(const char *path, uid_t owner, struct contents *database)
{
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *journal_path = g_strconcat(real_path ?: path, JOURNAL_SUFFIX, NULL);
    int fd = open(journal_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return;
    struct stat status;
    struct contents journal = {0};
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == owner &&
        read_start(fd, (size_t)status.st_size, &journal))
        roll_back(database, journal);
    g_free(journal.bytes);
    close(fd);
}

static gboolean check_identity(struct contents header, GError **error)
{
    if (header.size == 0)
        return fail(error, ERROR_FAILED, "is empty");
    bool is_sqlite = !memcmp(header.bytes, DATABASE_MAGIC, MIN(header.size, sizeof DATABASE_MAGIC));
    if (is_sqlite && header.size < HEADER_SIZE)
        return fail(error, ERROR_FAILED, "is cut short: it ends inside its header");
    if (!is_sqlite || header_word(header.bytes, APPLICATION_ID_OFFSET) != LENS_APPLICATION_ID)
        return fail(error, ERROR_FAILED, "is not a proclens recording");
    uint32_t version = header_word(header.bytes, USER_VERSION_OFFSET);
    if (version > LENS_VERSION)
        return fail(error, ERROR_FAILED,
                    "is from a newer proclens: it has format version %u, and this one reads %d",
                    version, LENS_VERSION);
    return version || fail(error, ERROR_FAILED, "is damaged: it has no format version");
}

static gboolean check_length(struct contents database, GError **error)
{
    if (!check_identity(database, error))
        return FALSE;
    size_t page_size = header_word(database.bytes, PAGE_SIZE_OFFSET) >> 16;
    size_t expected =
        (page_size == 1 ? 65536 : page_size) * header_word(database.bytes, PAGE_COUNT_OFFSET);
    return database.size >= expected ||
           fail(error, ERROR_FAILED, "is cut short: it has %zu of %zu bytes", database.size,
                expected);
}

static gboolean load_from(int fd, const char *path, struct contents *database, GError **error)
{
    chunk_file_lock(fd, LOCK_SH);
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_errno(error, "cannot be read");
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_FAILED, "is %s, not a recording",
                    S_ISDIR(status.st_mode) ? "a directory" : "a device or a pipe");

    /* The header first, so that a huge file of another kind costs nothing. */
    if (!read_start(fd, HEADER_SIZE, database))
        return fail_errno(error, "cannot be read");
    if (!check_identity(*database, error))
        return FALSE;
    g_free(database->bytes);
    if (!read_start(fd, (size_t)status.st_size, database))
        return fail_errno(error, "cannot be read");
    apply_journal(path, status.st_uid, database);
    return check_length(*database, error);
}

GBytes *load_database(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        fail_errno(error, "cannot be read");
        return NULL;
    }
    struct contents database = {0};
    gboolean loaded = load_from(fd, path, &database, error);
    close(fd);
    if (loaded)
        return g_bytes_new_take(database.bytes, database.size);
    g_free(database.bytes);
    return NULL;
}
