#include "machine/remote/cache.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compare.h"

#define MOST_BYTES ((uint64_t)8 << 30)

/* Room is made for this much more than is asked, so that few fetches have to list the folder. */
#define SPARE_BYTES ((uint64_t)256 << 20)

struct cached_file {
    uint64_t last_used; /* under relatime, to within a day */
    uint64_t size;
    char *path;
};

static char *cache_folder(void)
{
    return g_build_filename(g_get_user_cache_dir(), "proclens", "hosts", NULL);
}

char *fetched_cache_path(const char *host_hash, const char *file_hash)
{
    g_autofree char *folder = cache_folder();
    return g_strdup_printf("%s/%.16s/%.32s", folder, host_hash, file_hash);
}

/* It follows no link, and passes over any name that we would not have given. */
static void list_files(const char *folder, unsigned depth, GArray *files)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (name[strspn(name, "0123456789abcdef")] || lstat(path, &status) != 0)
            continue;
        if (depth && S_ISDIR(status.st_mode)) {
            list_files(path, depth - 1, files);
        } else if (!depth && S_ISREG(status.st_mode)) {
            struct cached_file file = {(uint64_t)MAX(status.st_atime, status.st_mtime),
                                       (uint64_t)status.st_size, g_steal_pointer(&path)};
            g_array_append_val(files, file);
        }
    }
}

static void remove_oldest(uint64_t room)
{
    g_autofree char *folder = cache_folder();
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct cached_file));
    list_files(folder, 1, files);
    g_array_sort(files, compare_first_words);
    uint64_t total = room;
    for (size_t i = files->len; i-- > 0;) {
        const struct cached_file *file = &g_array_index(files, struct cached_file, i);
        total += file->size;
        if (total > MOST_BYTES)
            unlink(file->path);
        g_free(file->path);
    }
}

void fetched_cache_make_room(uint64_t size)
{
    static GMutex lock;
    static uint64_t spare;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (size > spare) {
        spare = size + SPARE_BYTES;
        remove_oldest(spare);
    }
    spare -= size;
}
