#include "base/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int file_open_located(int location, struct stat *status)
{
    if (location < 0)
        return -1;
    int fd = -1;
    if (fstat(location, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0) {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", location);
        fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    close(location);
    return fd;
}

int sealed_file_new(const char *name, uint64_t size)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && (ftruncate(fd, (off_t)size) != 0 ||
                    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}
