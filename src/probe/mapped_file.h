/* Reaches the files that a process maps, which may be deleted or in another mount namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct mapped_place {
    uint64_t start, end, device, inode; /* as in maps */
    const char *name;
};

/*
 * The very file behind a mapping, open for reading, if it is a regular one; else -1. Without root,
 * the executable is the only deleted file that can be had.
 */
int mapped_place_open(int process_fd, const struct mapped_place *place);

/* The same by another test, from the addresses and the name. The process may be gone. */
typedef bool mapped_file_test(int fd, const struct stat *status, const void *context);
int mapped_place_search(int process_fd, const struct mapped_place *place, mapped_file_test *is_it,
                        const void *context);
