#include "probe/state_search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe/processes.h"
#include "wire/heap_session.h"
#include "wire/heap_state.h"

#define MOST_ANCESTORS 1024

/* The name is checked first, since a stat of some other open file could block. */
static int open_if_state(int folder_fd, const char *link, const struct mapped_place *state)
{
    static const char wanted[] = "/memfd:" HEAP_STATE_NAME;
    char name[sizeof wanted - 1];
    if (readlinkat(folder_fd, link, name, sizeof name) != sizeof name ||
        memcmp(name, wanted, sizeof name) != 0)
        return -1;
    int location = openat(folder_fd, link, O_PATH | O_CLOEXEC), fd = -1;
    struct stat status;
    if (fstat(location, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == state->inode &&
        status.st_dev == state->device) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", location);
        fd = open(path, O_RDWR | O_CLOEXEC);
    }
    if (location >= 0)
        close(location);
    /* A file that could shrink would make our mapping of it fault. */
    int seals = fcntl(fd, F_GET_SEALS);
    if (fd >= 0 && (seals < 0 || !(seals & F_SEAL_SHRINK) ||
                    (size_t)status.st_size < sizeof(struct heap_state))) {
        close(fd);
        return -1;
    }
    return fd;
}

struct search {
    int process_fd, found;
    const struct mapped_place *state;
};

static void try_descriptor(void *context, int number)
{
    struct search *search = context;
    char link[32];
    snprintf(link, sizeof link, "fd/%d", number);
    if (search->found < 0)
        search->found = open_if_state(search->process_fd, link, search->state);
}

static int search_descriptors(int process_fd, const struct mapped_place *state)
{
    struct search search = {process_fd, -1, state};
    folder_visit_numbers(process_fd, "fd", try_descriptor, &search);
    return search.found;
}

static int search_named_recorder(int process_fd, const struct mapped_place *state)
{
    int memory_fd = openat(process_fd, "mem", O_RDONLY | O_CLOEXEC), pid;
    off_t place = (off_t)(state->start + offsetof(struct heap_state, recorder_pid));
    int recorder_fd = pread(memory_fd, &pid, sizeof pid, place) > 0 ? process_open(pid) : -1;
    int fd = search_descriptors(recorder_fd, state);
    close(recorder_fd);
    close(memory_fd);
    return fd;
}

/* "12 (name) S 1 ...", where the name may hold anything. */
static int parent_of(int process_fd)
{
    char line[256];
    process_read_start(process_fd, "stat", line, sizeof line);
    const char *name_end = strrchr(line, ')');
    return name_end && strlen(name_end) > 4 ? (int)strtol(name_end + 4, NULL, 10) : 0;
}

static int search_everywhere(int process_fd, const struct mapped_place *state)
{
    char link[64];
    snprintf(link, sizeof link, "map_files/%" PRIx64 "-%" PRIx64, state->start, state->end);
    int fd = open_if_state(process_fd, link, state);
    /* That takes root. But the recorder has the file open. */
    int parent = parent_of(process_fd);
    /* As a subreaper it stays an ancestor, unless it attached, and then we may read memory too. */
    for (int i = 0; fd < 0 && parent > 0 && i < MOST_ANCESTORS; i++) {
        int ancestor_fd = process_open(parent);
        fd = search_descriptors(ancestor_fd, state);
        parent = parent_of(ancestor_fd);
        close(ancestor_fd);
    }
    return fd >= 0 ? fd : search_named_recorder(process_fd, state);
}

static bool is_our_version(int fd)
{
    uint64_t magic;
    uint32_t version;
    return pread(fd, &magic, sizeof magic, offsetof(struct heap_state, magic)) > 0 &&
           pread(fd, &version, sizeof version, offsetof(struct heap_state, version)) > 0 &&
           magic == HEAP_STATE_MAGIC && version == HEAP_STATE_VERSION;
}

int state_search(int process_fd, const struct mapped_place *state)
{
    int fd = search_everywhere(process_fd, state);
    if (fd >= 0 && is_our_version(fd))
        return fd;
    if (fd >= 0)
        close(fd);
    errno = fd >= 0 ? EPROTO : EACCES;
    return -1;
}
