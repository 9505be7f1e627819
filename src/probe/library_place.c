#include "probe/library_place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool prepare_folder(const char *folder, struct complaint *complaint)
{
    struct stat status;
    struct statvfs mount;
    if ((mkdir(folder, 0755) != 0 && errno != EEXIST) || lstat(folder, &status) != 0 ||
        statvfs(folder, &mount) != 0)
        return complain(complaint, "%s: %m", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 022)
        return complain(complaint, "%s is not a folder of this user alone", folder);
    if (mount.f_flag & ST_NOEXEC)
        return complain(complaint, "%s is mounted noexec", folder);
    if (strpbrk(folder, ": $"))
        return complain(complaint, "LD_PRELOAD cannot name %s", folder);
    return (status.st_mode & 0777) == 0755 || chmod(folder, 0755) == 0 ||
           complain(complaint, "%s: %m", folder);
}

static bool holds(const char *path, const void *bytes, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char *found = malloc(size + 1);
    bool is_same =
        found && read(fd, found, size + 1) == (ssize_t)size && memcmp(found, bytes, size) == 0;
    free(found);
    close(fd);
    return is_same;
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    ssize_t count;
    for (; size && (count = write(fd, bytes, size)) > 0; size -= (size_t)count)
        bytes += count;
    return !size;
}

/* A loader sees the whole file or none. */
static bool write_library(const char *path, const void *bytes, size_t size,
                          struct complaint *complaint)
{
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return complain(complaint, "%s: %m", path);
    bool done = (write_all(fd, bytes, size) && fchmod(fd, 0644) == 0 && rename(draft, path) == 0) ||
                complain(complaint, "%s: %m", path);
    if (!done)
        unlink(draft);
    close(fd);
    return done;
}

char *library_place(const char *name, const void *bytes, size_t size, struct complaint *complaint)
{
    const char *const parents[][2] = {
        {"/tmp", ""},
        {"/var/tmp", ""},
        {"/dev/shm", ""},
        {getenv("TMPDIR"), ""},
        {getenv("XDG_CACHE_HOME"), ""},
        {getenv("HOME"), "/.cache"},
    };
    struct complaint first, later;
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        char path[PATH_MAX];
        struct complaint *failure = i ? &later : &first;
        if (!parents[i][0] || *parents[i][0] != '/')
            continue;
        int length = snprintf(path, sizeof path, "%.2048s%s/proclens-%u", parents[i][0],
                              parents[i][1], geteuid());
        if (!prepare_folder(path, failure))
            continue;
        snprintf(path + length, sizeof path - (size_t)length, "/%s", name);
        if (holds(path, bytes, size) || write_library(path, bytes, size, failure))
            return strdup(path);
    }
    complain(complaint, "no place for the preloaded library (%s); set TMPDIR to one", first.text);
    return NULL;
}
