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

static int open_if_mapped(int process_fd, const char *path, const struct mapping *mapping)
{
    struct stat status;
    int fd = file_open_located(openat(process_fd, path, O_PATH | O_CLOEXEC), &status);
    if (fd < 0 || (status.st_ino == mapping->inode && status.st_dev == mapping->device) ||
        appears_as(fd, mapping))
        return fd;
    close(fd);
    return -1;
}

int mapped_file_open(int process_fd, const struct mapping *mapping)
{
    g_autofree char *link =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    g_autofree char *in_root = g_strconcat("root/", mapping->name, NULL);
    const char *const ways[] = {link, in_root, mapping->name, "exe"};
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(ways); i++)
        fd = open_if_mapped(process_fd, ways[i], mapping);
    return fd;
}

int mapped_file_foreign_root(int process_fd)
{
    struct stat ours, theirs;
    if (stat("/proc/self/ns/mnt", &ours) != 0 || fstatat(process_fd, "ns/mnt", &theirs, 0) != 0 ||
        ours.st_ino == theirs.st_ino)
        return -1;
    return openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
}
