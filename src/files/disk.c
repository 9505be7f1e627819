#include "files/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

static int64_t nanoseconds_of(struct timespec time)
{
    return CLAMP(time.tv_sec, 0, INT64_MAX / SECOND - 3) * SECOND + time.tv_nsec;
}

/*
 * No file that changes from now on gets an earlier stamp. Stamps follow a clock that lags by up to
 * a tick; but since Linux 6.13, changing a file whose stamp was read moves that clock to the
 * present, which tells this run from what was written just before it.
 */
static int64_t stamp_now(void)
{
    struct stat status = {0};
    int fd = memfd_create("proclens-clock", MFD_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) || futimens(fd, NULL) || fstat(fd, &status))
        clock_gettime(CLOCK_REALTIME_COARSE, &status.st_ctim);
    if (fd >= 0)
        close(fd);
    return nanoseconds_of(status.st_ctim);
}

void disk_init(struct disk *disk, enum file_system file_system)
{
    *disk = (struct disk){
        .file_system = file_system,
        .run_began = file_system == FILE_SYSTEM_LIVE ? stamp_now() : 0,
        .text = g_string_new(NULL),
    };
}

void disk_clear(struct disk *disk)
{
    g_string_free(disk->text, TRUE);
}

/* NULL for what must not be looked at. */
static const char *spell(struct disk *disk, const struct path *path)
{
    bool is_visible = disk->file_system != FILE_SYSTEM_ABSENT && !path->in_proc;
    return is_visible ? path_spell(path, disk->text) : NULL;
}

static struct sight sight_of(const struct disk *disk, const struct stat *status)
{
    /* Some file systems round stamps down, by up to two seconds. */
    int64_t rounding = status->st_ctim.tv_nsec ? 0 : 2 * SECOND;
    return (struct sight){
        .type = S_ISREG(status->st_mode)   ? FILE_TYPE_REGULAR
                : S_ISDIR(status->st_mode) ? FILE_TYPE_DIRECTORY
                : S_ISLNK(status->st_mode) ? FILE_TYPE_SYMLINK
                                           : FILE_TYPE_OTHER,
        .size = status->st_size,
        .predates_run = nanoseconds_of(status->st_ctim) + rounding < disk->run_began,
    };
}

struct sight disk_look(struct disk *disk, const struct path *path)
{
    if (disk->last_seen == path)
        return disk->last_sight;
    const char *text = spell(disk, path);
    struct stat status;
    disk->last_seen = path;
    disk->last_sight = (struct sight){.type = FILE_TYPE_UNKNOWN};
    if (text && lstat(text, &status) == 0)
        disk->last_sight = sight_of(disk, &status);
    else if (text && (errno == ENOENT || errno == ENOTDIR))
        disk->last_sight.type = FILE_TYPE_ABSENT;
    return disk->last_sight;
}

bool disk_reaches(struct disk *disk, const struct path *path)
{
    const char *text = spell(disk, path);
    return text && access(text, F_OK) == 0;
}

char *disk_read_link(struct disk *disk, const struct path *path)
{
    const char *text = spell(disk, path);
    return text ? g_file_read_link(text, NULL) : NULL;
}

int disk_open_file(struct disk *disk, const struct path *path)
{
    const char *text = spell(disk, path);
    struct stat status;
    return text ? file_open_located(open(text, O_PATH | O_CLOEXEC), &status) : -1;
}

DIR *disk_open_directory(struct disk *disk, const struct path *path)
{
    const char *text = spell(disk, path);
    return text ? opendir(text) : NULL;
}

const struct dirent *disk_next_entry(DIR *directory)
{
    const struct dirent *entry = readdir(directory);
    while (entry && (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..")))
        entry = readdir(directory);
    return entry;
}
