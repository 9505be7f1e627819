/* A trace that can be read at any offset, as the old formats need: their tables come last. */
#pragma once

#include <stdint.h>

#include "base/cursor.h"
#include "import/input.h"

enum {
    OLD_SLACK = 256 /* bytes after what was read, which a decoder may load and ignore */
};

/*
 * A descriptor for the trace, whose header `input` has passed; or -1. A pipe or a compressed file
 * is copied to a temporary file that has no name.
 */
int old_file_open(struct input *input, GError **error);

/* `buffer` has room for `size` + OLD_SLACK bytes. A failure to read looks like the end. */
struct cursor old_file_read(int fd, uint64_t offset, size_t size, uint8_t *buffer);
