/* Files that another program chose, or can reach. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

/*
 * Takes over an O_PATH descriptor, or -1, and opens it for reading if it is a regular file with
 * something in it; else -1. So a FIFO or a device, which could block or act, is never opened.
 */
int file_open_located(int location, struct stat *status);

/* A memory file whose size nobody can change; or -1. */
int sealed_file_new(const char *name, uint64_t size);

/* A regular file of at most `limit` bytes. */
GString *file_read_small(const char *path, size_t limit, GError **error);

/* Readers see the old content or the new. A symbolic link stays one. A new file has mode 0600. */
gboolean file_replace(const char *path, const char *bytes, size_t size, GError **error);

/* Makes what is missing of it, with mode 0700. */
gboolean folder_make_private(const char *path, GError **error);
