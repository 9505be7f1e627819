#include "recording/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/chunk.h"

/* To SQLite the database is called "3,4", after its own descriptor and its journal's. */
#define VFS_NAME "proclens-held"

enum {
    SECTOR = 512,
    LOCK_BYTES_START = 1 << 30,
    LOCK_BYTES = 512,
};

struct held_file {
    sqlite3_file base;
    int fd;
};

static _Thread_local int last_error;

static int fd_of(sqlite3_file *file)
{
    return ((struct held_file *)file)->fd;
}

static int failure(int code)
{
    last_error = errno;
    return errno == ENOSPC ? SQLITE_FULL : code;
}

static int close_file(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    ssize_t count = pread(fd_of(file), bytes, size, offset);
    if (count < 0)
        return failure(SQLITE_IOERR_READ);
    memset((char *)bytes + count, 0, size - count);
    return count == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    for (ssize_t done = 0, count; done < size; done += count)
        if ((count = pwrite(fd_of(file), (const char *)bytes + done, size - done, offset + done)) <=
            0)
            return failure(SQLITE_IOERR_WRITE);
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(fd_of(file), size) == 0 ? SQLITE_OK : failure(SQLITE_IOERR_TRUNCATE);
}

static int sync_file(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    return fsync(fd_of(file)) == 0 ? SQLITE_OK : failure(SQLITE_IOERR_FSYNC);
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = lseek(fd_of(file), 0, SEEK_END);
    return *size >= 0 ? SQLITE_OK : failure(SQLITE_IOERR_FSTAT);
}

/* A writer holds all of SQLite's lock bytes. Else another program would undo a save in progress. */
static int set_lock(sqlite3_file *file, int level)
{
    struct flock lock = {.l_type = level > SQLITE_LOCK_SHARED ? F_WRLCK : F_UNLCK,
                         .l_start = LOCK_BYTES_START,
                         .l_len = LOCK_BYTES};
    return fcntl(fd_of(file), F_OFD_SETLK, &lock) != 0 && errno == EAGAIN ? SQLITE_BUSY : SQLITE_OK;
}

static int has_other_writer(sqlite3_file *file G_GNUC_UNUSED, int *answer)
{
    *answer = false;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file G_GNUC_UNUSED, int request G_GNUC_UNUSED,
                        void *argument G_GNUC_UNUSED)
{
    return SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *file G_GNUC_UNUSED)
{
    return SECTOR;
}

static int device_traits(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

/* -1 for any name but those two. */
static int fd_named(const char *name)
{
    if (!name)
        return -1;
    char *rest;
    long database = strtol(name, &rest, 10), journal = strtol(rest + 1, &rest, 10);
    return (int)(!*rest ? database : g_str_equal(rest, JOURNAL_SUFFIX) ? journal : -1);
}

static int open_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, sqlite3_file *file,
                     int flags, int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = truncate_file,
        .xSync = sync_file,
        .xFileSize = measure_file,
        .xLock = set_lock,
        .xUnlock = set_lock,
        .xCheckReservedLock = has_other_writer,
        .xFileControl = control_file,
        .xSectorSize = sector_size,
        .xDeviceCharacteristics = device_traits,
    };
    int fd = fd_named(name);
    *(struct held_file *)file = (struct held_file){{fd < 0 ? NULL : &methods}, fd};
    if (granted)
        *granted = flags;
    return fd < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

/* An empty file counts as absent. */
static int delete_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int syncs G_GNUC_UNUSED)
{
    return ftruncate(fd_named(name), 0) == 0 ? SQLITE_OK : failure(SQLITE_IOERR_DELETE);
}

static int has_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int flags G_GNUC_UNUSED,
                    int *answer)
{
    struct stat status;
    *answer = fstat(fd_named(name), &status) == 0 && status.st_size > 0;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int size, char *full_name)
{
    g_strlcpy(full_name, name, size);
    return SQLITE_OK;
}

static void *register_vfs(void *unused)
{
    static sqlite3_vfs vfs;
    vfs = *sqlite3_vfs_find(NULL);
    vfs.zName = VFS_NAME;
    vfs.szOsFile = sizeof(struct held_file);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    vfs.xAccess = has_file;
    vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&vfs, false);
    return unused;
}

int descriptors_connect(int database_fd, int journal_fd, sqlite3 **database)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, register_vfs, NULL);
    g_autofree char *name = g_strdup_printf("%d,%d", database_fd, journal_fd);
    last_error = 0;
    return sqlite3_open_v2(name, database, SQLITE_OPEN_READWRITE, VFS_NAME);
}

int descriptors_last_error(void)
{
    return last_error;
}
