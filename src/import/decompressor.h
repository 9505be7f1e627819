/* gzip, zstd, xz and bzip2 as a stream. Streams of one kind that follow each other read as one. */
#pragma once

#include "import/input.h"

struct decompressor;

/* NULL if `packed` is not compressed. It has to outlive the result. */
struct decompressor *decompressor_new(struct input *packed);
void decompressor_free(struct decompressor *decompressor);

/* Returns how many bytes it gave: 0 at the end, and after damage. */
size_t decompressor_read(struct decompressor *decompressor, void *bytes, size_t size);

/* Why it ended early, or NULL. */
const char *decompressor_damage(const struct decompressor *decompressor);
