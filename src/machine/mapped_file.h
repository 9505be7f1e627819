/* Reaches the files that a process sees, which may be deleted or in another mount namespace. */
#pragma once

#include "profile/mappings.h"

/*
 * The very file behind a mapping, open for reading, if it is a regular one; else -1. Without root,
 * the executable is the only deleted file that can be had.
 */
int mapped_file_open(int process_fd, const struct mapping *mapping);

/* The process's root folder if it is in another mount namespace than ours; else -1. */
int mapped_file_foreign_root(int process_fd);
