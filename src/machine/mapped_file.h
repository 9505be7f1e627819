/* Reaches the files that a process sees, which may be deleted or in another mount namespace. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "profile/mappings.h"

/*
 * The very file behind a mapping, open for reading, if it is a regular one; else -1. Without root,
 * the executable is the only deleted file that can be had.
 */
int mapped_file_open(int process_fd, const struct mapping *mapping);

/* The same by another test, from the mapping's addresses and name. The process may be gone. */
typedef bool mapped_file_test(int fd, const struct stat *status, const void *context);
int mapped_file_search(int process_fd, const struct mapping *mapping, mapped_file_test *is_it,
                       const void *context);

/* The process's root folder if it is in another mount namespace than ours; else -1. */
int mapped_file_foreign_root(int process_fd);
