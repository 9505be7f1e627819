#include "probe/heap_state_file.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "wire/heap_session.h"

#define HEAD_SIZE offsetof(struct heap_state, segments)

uint64_t heap_state_capacity(struct complaint *complaint)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_max >= HEAP_SMALLEST_CAPACITY)
        return limit.rlim_max < HEAP_STATE_LARGEST ? limit.rlim_max : HEAP_STATE_LARGEST;
    return complain(complaint,
                    "the limit on file size (ulimit -f) is %u KiB, and tracking needs a memory "
                    "file of at least %u MiB",
                    (unsigned)(limit.rlim_max >> 10), (unsigned)(HEAP_SMALLEST_CAPACITY >> 20));
}

int heap_state_file_new(uint64_t capacity, uint64_t sample_bytes)
{
    int fd = sealed_file_new(HEAP_STATE_NAME, capacity);
    if (fd < 0)
        return -1;
    struct heap_state *head = heap_head_map(fd);
    if (!head) {
        close(fd);
        return -1;
    }
    head->magic = HEAP_STATE_MAGIC;
    head->version = HEAP_STATE_VERSION;
    head->capacity = capacity;
    head->recorder_pid = getpid();
    head->sample_bytes = sample_bytes;
    getentropy(&head->sample_seed, sizeof head->sample_seed);
    heap_head_unmap(head);
    return fd;
}

struct heap_state *heap_head_map(int state_fd)
{
    void *head = mmap(NULL, HEAD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, state_fd, 0);
    return head == MAP_FAILED ? NULL : head;
}

void heap_head_unmap(struct heap_state *head)
{
    munmap(head, HEAD_SIZE);
}
