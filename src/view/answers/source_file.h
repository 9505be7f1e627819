/* Reads a file that a recording names, but only what is plainly source code. */
#pragma once

#include <stdint.h>

struct source_file {
    char **lines; /* free with g_strfreev; NULL if there is a `why_not` */
    const char *why_not;
    int64_t modified; /* nanoseconds since 1970 */
};

struct source_file source_file_read(const char *path);
