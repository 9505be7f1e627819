#include "files/coverage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_EMPTY_LEVELS = 32
};

enum coverage {
    HAS_INPUTS = 1,
    HAS_OTHERS = 2, /* a file from before the run that is no input */
};

static bool is_directory(DIR *directory, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

static bool holds_no_file(DIR *parent, const struct dirent *entry, unsigned level)
{
    if (level == MOST_EMPTY_LEVELS || !is_directory(parent, entry))
        return false;
    int fd = openat(dirfd(parent), entry->d_name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(DIR) directory = fd < 0 ? NULL : fdopendir(fd);
    if (!directory)
        return false;
    while ((entry = disk_next_entry(directory)))
        if (!holds_no_file(directory, entry, level + 1))
            return false;
    return true;
}

static bool has_only_inputs(struct history *history, const struct path *path,
                            const uint8_t *coverage)
{
    g_autoptr(DIR) directory = disk_open_directory(&history->disk, path);
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = disk_next_entry(directory));) {
        const struct path *child =
            paths_find(&history->paths, path, entry->d_name, strlen(entry->d_name));
        bool is_new = child && !child->original && (child->ways & ACCESS_ANY_WRITE);
        bool is_input = child && coverage[child->index] == HAS_INPUTS;
        if (!is_new && !is_input && !holds_no_file(directory, entry, 0))
            return false;
    }
    return true;
}

void coverage_mark(struct history *history, struct path_facts *facts)
{
    const GPtrArray *all = history->paths.all;
    g_autofree uint8_t *coverage = g_new0(uint8_t, all->len);
    for (size_t index = all->len; index-- > 0;) {
        const struct path *path = all->pdata[index];
        if (path_is_in(&facts[index], FILES_INPUTS)) {
            coverage[index] |= HAS_INPUTS;
        } else if (coverage[index] == HAS_INPUTS) {
            if (path->file == path->original && has_only_inputs(history, path, coverage))
                facts[index].flags |= PATH_READ_IN_FULL;
            else
                coverage[index] |= HAS_OTHERS;
        } else if (path->original && path->original->type != FILE_TYPE_DIRECTORY) {
            coverage[index] |= HAS_OTHERS;
        }
        coverage[path->parent->index] |= coverage[index];
    }
}
