#include "machine/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "machine/process.h"
#include "machine/smaps.h"

/* On overlayfs and btrfs, stat and maps number a file differently. Our own maps tell how. */
static bool appears_as(int fd, const struct mapping *mapping)
{
    void *probe = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    if (probe == MAP_FAILED)
        return false;
    g_autofree char *text = process_read(AT_FDCWD, "/proc/self/maps", NULL);
    munmap(probe, 1);
    g_autoptr(GArray) ours = text ? smaps_parse(text, strlen(text), NULL) : NULL;
    const struct mapping *own = ours ? mappings_find(ours, (uintptr_t)probe) : NULL;
    return own && own->inode == mapping->inode && own->device == mapping->device;
}

static bool has_number_of(int fd, const struct stat *status, const void *context)
{
    const struct mapping *mapping = context;
    return (status->st_ino == mapping->inode && status->st_dev == mapping->device) ||
           appears_as(fd, mapping);
}

int mapped_file_search(int process_fd, const struct mapping *mapping, mapped_file_test *is_it,
                       const void *context)
{
    g_autofree char *link =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    g_autofree char *in_root = g_strconcat("root/", mapping->name, NULL);
    const char *const ways[] = {link, in_root, mapping->name, "exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct stat status;
        int fd = file_open_located(openat(process_fd, ways[i], O_PATH | O_CLOEXEC), &status);
        if (fd >= 0 && is_it(fd, &status, context))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

int mapped_file_open(int process_fd, const struct mapping *mapping)
{
    return mapped_file_search(process_fd, mapping, has_number_of, mapping);
}

int mapped_file_foreign_root(int process_fd)
{
    struct stat ours, theirs;
    if (stat("/proc/self/ns/mnt", &ours) != 0 || fstatat(process_fd, "ns/mnt", &theirs, 0) != 0 ||
        ours.st_ino == theirs.st_ino)
        return -1;
    return openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
}
