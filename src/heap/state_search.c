#include "heap/state_search.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "heap/image.h"
#include "machine/process.h"

#define MOST_ANCESTORS 1024

/* The name is checked first, since a stat of some other open file could block. */
static int open_if_state(int folder_fd, const char *link, const struct mapping *state)
{
    g_autofree char *name = process_read_link(folder_fd, link);
    if (!name || !g_str_has_prefix(name, "/memfd:" HEAP_STATE_NAME))
        return -1;
    int location = openat(folder_fd, link, O_PATH | O_CLOEXEC), fd = -1;
    struct stat status;
    if (fstat(location, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == state->inode &&
        status.st_dev == state->device) {
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", location);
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

static int search_descriptors(int process_fd, const struct mapping *state)
{
    int folder_fd = openat(process_fd, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC), fd = -1;
    DIR *folder = folder_fd < 0 ? NULL : fdopendir(folder_fd);
    if (!folder)
        return -1;
    for (const struct dirent *entry; fd < 0 && (entry = readdir(folder));)
        fd = open_if_state(folder_fd, entry->d_name, state);
    closedir(folder);
    return fd;
}

static int search_named_recorder(int process_fd, const struct mapping *state)
{
    int memory_fd = openat(process_fd, "mem", O_RDONLY | O_CLOEXEC), pid;
    off_t place = (off_t)(state->start + offsetof(struct heap_state, recorder_pid));
    int recorder_fd = pread(memory_fd, &pid, sizeof pid, place) > 0 ? process_open(pid) : -1;
    int fd = search_descriptors(recorder_fd, state);
    close(recorder_fd);
    close(memory_fd);
    return fd;
}

int state_search(int process_fd, const struct mapping *state)
{
    g_autofree char *link =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, state->start, state->end);
    int fd = open_if_state(process_fd, link, state);
    /* That takes root. But the recorder has the file open. */
    struct process_stat stat;
    bool has_parent = process_read_stat(process_fd, &stat);
    /* As a subreaper it stays an ancestor, unless it attached, and then we may read memory too. */
    for (int i = 0; fd < 0 && has_parent && stat.parent_pid > 0 && i < MOST_ANCESTORS; i++) {
        int ancestor_fd = process_open(stat.parent_pid);
        fd = search_descriptors(ancestor_fd, state);
        has_parent = process_read_stat(ancestor_fd, &stat);
        close(ancestor_fd);
    }
    return fd >= 0 ? fd : search_named_recorder(process_fd, state);
}
