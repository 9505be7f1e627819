/* Waits for the disk that holds the file whose path it is given, in calls and in page faults. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include "timed.h"

enum {
    PAGE = 4096,
    SIZE = 512 * PAGE
};

FRAME void site_sync(int fd)
{
    TIMED(CHECK(fdatasync(fd) == 0));
}

FRAME void site_fault(const volatile char *pages)
{
    for (size_t offset = 0; offset < SIZE; offset += PAGE)
        (void)pages[offset];
}

FRAME void site_send(int fd)
{
    int sink = open("/dev/null", O_WRONLY);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    CHECK(sendfile(sink, fd, NULL, SIZE) == SIZE);
}

int main(int argc, char **argv)
{
    static char content[SIZE];
    int fd = open(argv[argc - 1], O_RDWR);
    long long until = clock_read(CLOCK_MONOTONIC) + 500 * MILLISECOND;
    while (clock_read(CLOCK_MONOTONIC) < until) {
        CHECK(pwrite(fd, content, SIZE, 0) == SIZE);
        for (int i = 0; i < 20; i++) {
            CHECK(pwrite(fd, content, PAGE, 0) == PAGE);
            site_sync(fd);
        }
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        char *pages = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);
        CHECK(madvise(pages, SIZE, MADV_RANDOM) == 0);
        site_fault(pages);
        munmap(pages, SIZE);
    }
    site_send(fd);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    tell("major_faults", usage.ru_majflt);
}
