#include "target/agent/held_files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "target/agent/agent.h"

struct held_file {
    int fd;
    bool has_build_id;
    int64_t size, written, changed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct held_file *files;
static size_t count;

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

void held_file_add(int fd, bool has_build_id)
{
    struct stat status = {0};
    if (fd >= 0)
        fstat(fd, &status);
    pthread_mutex_lock(&lock);
    struct held_file *more = reallocarray(files, count + 1, sizeof *files);
    if (!more)
        agent_end();
    files = more;
    files[count++] = (struct held_file){fd, has_build_id, status.st_size,
                                        nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
    pthread_mutex_unlock(&lock);
}

int held_file_open(uint64_t token, uint64_t *changed)
{
    pthread_mutex_lock(&lock);
    struct held_file file = token - 1 < count ? files[token - 1] : (struct held_file){.fd = -1};
    pthread_mutex_unlock(&lock);
    struct stat status;
    if (file.fd < 0 || fstat(file.fd, &status) != 0)
        return -1;
    if (status.st_size == file.size && nanoseconds(status.st_mtim) == file.written)
        *changed = (uint64_t)file.changed;
    else if (!file.has_build_id)
        return -1;
    return file_open_located(fcntl(file.fd, F_DUPFD_CLOEXEC, 0), &status);
}
