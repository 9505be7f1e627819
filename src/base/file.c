#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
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
