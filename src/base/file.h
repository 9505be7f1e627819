/* Small files of the user's, and private folders. */
#pragma once

#include <glib.h>

#include "base/descriptor.h"

/* A regular file of at most `limit` bytes. */
GString *file_read_small(const char *path, size_t limit, GError **error);

/* Readers see the old content or the new. A symbolic link stays one. A new file has mode 0600. */
gboolean file_replace(const char *path, const char *bytes, size_t size, GError **error);

/* Makes what is missing of it, with mode 0700. */
gboolean folder_make_private(const char *path, GError **error);

/*
 * The folder in which an absolute path lies, for openat(). Returns -1 if there is a link on the
 * way, so nobody who can write one of its folders can lead us elsewhere.
 */
int folder_open_above(const char *path);

/* For reading. A plain open of a named pipe would wait for ever if nothing is going to write to it.
 */
int file_open_stream(const char *path);
