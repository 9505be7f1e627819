#include "recording/place.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "recording/chunk.h"

#define OLD_SUFFIX ".old"

enum {
    PRIVATE_MODE = 0600,
    LONGEST_PATH = 480, /* SQLite takes 512 bytes, with room for our suffixes and private name */
};

static gboolean fail_with_errno(GError **error)
{
    return fail(error, error_code_of_errno(errno), "%s", g_strerror(errno));
}

static const char *obstacle(const struct stat *file, const struct stat *folder)
{
    if (S_ISDIR(file->st_mode))
        return "is a directory";
    if (S_ISLNK(file->st_mode))
        return "is a symbolic link";
    if (!S_ISREG(file->st_mode))
        return "is not a regular file";
    uid_t user = geteuid();
    if ((folder->st_mode & S_ISVTX) && user != 0 && user != file->st_uid && user != folder->st_uid)
        return "belongs to another user";
    return NULL;
}

static gboolean check_names(const char *path, const struct stat *folder, GError **error)
{
    static const char *const suffixes[] = {"", OLD_SUFFIX, JOURNAL_SUFFIX,
                                           (OLD_SUFFIX JOURNAL_SUFFIX)};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *name = g_strconcat(path, suffixes[i], NULL);
        struct stat file;
        if (lstat(name, &file) != 0) {
            if (errno != ENOENT)
                return fail_with_errno(error);
        } else if (obstacle(&file, folder)) {
            return fail(error, ERROR_FAILED, "%s %s", i ? name : "it", obstacle(&file, folder));
        }
    }
    return strlen(path) <= LONGEST_PATH ||
           fail(error, ERROR_FAILED, "its full path is longer than %d bytes", LONGEST_PATH);
}

static gboolean check_writable(const char *path, GError **error)
{
    g_autofree char *private_path = NULL;
    int fd = place_make_private(AT_FDCWD, path, &private_path, error);
    if (fd < 0)
        return FALSE;
    unlink(private_path);
    close(fd);
    return TRUE;
}

char *place_check(const char *path, GError **error)
{
    if (!*path || g_str_has_suffix(path, "/")) {
        fail(error, ERROR_FAILED, *path ? "it names a directory" : "the name is empty");
        return NULL;
    }
    g_autofree char *typed_folder = g_path_get_dirname(path);
    g_autofree char *folder = realpath(typed_folder, NULL);
    struct stat status;
    if (!folder || stat(folder, &status) != 0) {
        fail_errno(error, "folder %s", typed_folder);
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *full_path = g_build_filename(folder, name, NULL);
    if (!check_names(full_path, &status, error) || !check_writable(full_path, error))
        return NULL;
    return g_steal_pointer(&full_path);
}

static int create(int folder_fd, const char *path)
{
    int fd = openat(folder_fd, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
    if (fd >= 0)
        fchmod(fd, PRIVATE_MODE); /* whatever the umask is */
    return fd;
}

int place_make_private(int folder_fd, const char *path, char **private_path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    uint64_t random = 0;
    getentropy(&random, sizeof random);
    *private_path = g_strdup_printf("%s/.proclens-%016lx", folder, random);
    int fd = create(folder_fd, *private_path);
    if (fd < 0)
        fail_with_errno(error);
    return fd;
}

gboolean place_publish(int folder_fd, const char *private_path, const char *path, GError **error)
{
    g_autofree char *old = g_strconcat(path, OLD_SUFFIX, NULL);
    g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
    g_autofree char *old_journal = g_strconcat(old, JOURNAL_SUFFIX, NULL);
    if (renameat(folder_fd, path, folder_fd, old) == 0) {
        if (renameat(folder_fd, journal, folder_fd, old_journal) != 0)
            unlinkat(folder_fd, old_journal, 0);
    } else if (errno == ENOENT) {
        unlinkat(folder_fd, journal, 0);
    } else {
        return fail_errno(error, "the file there cannot be kept as %s", old);
    }
    return renameat(folder_fd, private_path, folder_fd, path) == 0 || fail_with_errno(error);
}

bool place_holds(const char *path, int fd)
{
    struct stat named, opened;
    return lstat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

int place_make_journal(int folder_fd, const char *path, GError **error)
{
    g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
    unlinkat(folder_fd, journal, 0);
    int fd = create(folder_fd, journal);
    if (fd < 0)
        fail_errno(error, "%s", journal);
    return fd;
}

void place_remove_journal(int folder_fd, const char *path)
{
    g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
    unlinkat(folder_fd, journal, 0);
}
