/* Text files as editors save them. */
#pragma once

#include "base/error.h"

/*
 * `bytes` without a byte order mark, as UTF-8 if that mark says UTF-16, and with "\n" for every
 * line end. Other bytes stay as they are. Zero bytes fail with `code`, and name `source`.
 */
GString *encoding_decode(const char *source, const char *bytes, size_t size, enum error_code code,
                         GError **error);

/* The same for a regular file of at most `limit` bytes. */
GString *encoding_read_file(const char *path, size_t limit, enum error_code code, GError **error);
