#include "symbols/section_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALLEST_SECTION (128 << 10)
#define LARGEST_SECTION (64 << 20)
#define CACHE_CAPACITY (256 << 20)

static bool is_worth_keeping(const struct section_key *key)
{
    return key->build_id && key->size >= SMALLEST_SECTION && key->size <= LARGEST_SECTION;
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Makes nothing inside another user's folder, as root would when sudo keeps HOME. */
static bool make_own_folder(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (access(path, F_OK) != 0 && !g_str_equal(parent, path) && make_own_folder(parent))
        mkdir(path, 0700);
    return is_own_folder(path);
}

static char *cache_folder(void)
{
    return g_build_filename(g_get_user_cache_dir(), "proclens", "sections", NULL);
}

static char *path_of(const char *folder, const struct section_key *key)
{
    return g_strdup_printf("%s/%s-%" PRIx64 "-%08" PRIx32, folder, key->build_id, key->size,
                           key->adler32);
}

/* Reading, unlike going through the mapping, leaves the pages out of our resident size. */
static bool is_intact(int fd, const struct section_key *key)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (uint64_t)status.st_size != key->size)
        return false;
    uint8_t chunk[64 << 10];
    uint32_t checksum = 1;
    for (ssize_t count; (count = read(fd, chunk, sizeof chunk)) > 0;)
        checksum = libdeflate_adler32(checksum, chunk, (size_t)count);
    return checksum == key->adler32;
}

GBytes *section_cache_load(const struct section_key *key)
{
    if (!is_worth_keeping(key))
        return NULL;
    g_autofree char *folder = cache_folder();
    g_autofree char *path = path_of(folder, key);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    g_autoptr(GMappedFile) mapping =
        is_intact(fd, key) ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
    close(fd);
    return mapping ? g_mapped_file_get_bytes(mapping) : NULL;
}

/* Removes the file that was read longest ago if they fill more than `room`, and says if it did. */
static bool evict_one(DIR *folder, uint64_t room)
{
    g_autofree char *oldest = NULL;
    time_t oldest_time = 0;
    uint64_t total = 0;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        total += (uint64_t)status.st_size;
        if (!oldest || status.st_atime < oldest_time) {
            g_free(oldest);
            oldest = g_strdup(entry->d_name);
            oldest_time = status.st_atime;
        }
    }
    return oldest && total > room && unlinkat(dirfd(folder), oldest, 0) == 0;
}

static void make_room(const char *path, uint64_t size)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    while (evict_one(folder, CACHE_CAPACITY - size))
        continue;
    closedir(folder);
}

void section_cache_store(const struct section_key *key, const void *bytes)
{
    /* Writing past the limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (!is_worth_keeping(key) || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        key->size > limit.rlim_cur)
        return;
    g_autofree char *folder = cache_folder();
    if (!make_own_folder(folder))
        return;
    make_room(folder, key->size);
    g_autofree char *path = path_of(folder, key);
    /* It renames a whole file into place, and skips fsync where it replaces nothing. */
    g_file_set_contents_full(path, bytes, (gssize)key->size,
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             0600, NULL);
}
