#include "machine/mapped_file.h"

#include <fcntl.h>

#include "machine/remote/files.h"

int mapped_file_open(int process_fd, const struct mapping *mapping)
{
    if (process_is_remote(process_fd))
        return remote_file_open(process_fd, mapping);
    return mapped_place_open(process_fd,
                             &(struct mapped_place){mapping->start, mapping->end, mapping->device,
                                                    mapping->inode, mapping->name});
}

int mapped_file_open_head(int process_fd, const struct mapping *mapping)
{
    return process_is_remote(process_fd) ? remote_file_open_head(process_fd, mapping)
                                         : mapped_file_open(process_fd, mapping);
}

int mapped_file_foreign_root(int process_fd)
{
    struct stat ours, theirs;
    if (process_is_remote(process_fd) || stat("/proc/self/ns/mnt", &ours) != 0 ||
        fstatat(process_fd, "ns/mnt", &theirs, 0) != 0 || ours.st_ino == theirs.st_ino)
        return -1;
    return openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
}
