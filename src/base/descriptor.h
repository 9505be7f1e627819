/* Descriptors of files that another program chose, or can reach. It needs libc alone. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/*
 * Takes over an O_PATH descriptor, or -1, and opens it for reading if it is a regular file with
 * something in it; else -1. So a FIFO or a device, which could block or act, is never opened.
 */
int file_open_located(int location, struct stat *status);

/* A memory file whose size nobody can change; or -1. */
int sealed_file_new(const char *name, uint64_t size);
