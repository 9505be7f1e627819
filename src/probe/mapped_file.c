#include "probe/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "probe/maps_line.h"

struct own_mapping {
    uint64_t address;
    struct maps_line heading;
};

static bool is_before_ours(void *context, struct span line)
{
    struct own_mapping *own = context;
    return !maps_line_parse(line, &own->heading) || own->heading.end <= own->address;
}

/* On overlayfs and btrfs, stat and maps number a file differently. Our own maps tell how. */
static bool appears_as(int fd, const struct mapped_place *place)
{
    void *probe = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    if (probe == MAP_FAILED)
        return false;
    struct own_mapping own = {.address = (uintptr_t)probe};
    int cause = maps_read_lines(AT_FDCWD, "/proc/self/maps", is_before_ours, &own);
    munmap(probe, 1);
    return !cause && own.heading.inode == place->inode && own.heading.device == place->device;
}

static bool has_number_of(int fd, const struct stat *status, const void *context)
{
    const struct mapped_place *place = context;
    return (status->st_ino == place->inode && status->st_dev == place->device) ||
           appears_as(fd, place);
}

int mapped_place_search(int process_fd, const struct mapped_place *place, mapped_file_test *is_it,
                        const void *context)
{
    char link[64], in_root[PATH_MAX];
    snprintf(link, sizeof link, "map_files/%" PRIx64 "-%" PRIx64, place->start, place->end);
    snprintf(in_root, sizeof in_root, "root/%s", place->name);
    const char *const ways[] = {link, in_root, place->name, "exe", NULL};
    for (const char *const *way = ways; *way; way++) {
        struct stat status;
        int fd = file_open_located(openat(process_fd, *way, O_PATH | O_CLOEXEC), &status);
        if (fd >= 0 && is_it(fd, &status, context))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

int mapped_place_open(int process_fd, const struct mapped_place *place)
{
    return mapped_place_search(process_fd, place, has_number_of, place);
}
