/*
 * import/ reads other tools' files as recordings. Here: a file or a pipe, read once from its start,
 * with as much in memory as the reader asks to see. A span is valid until the input is next used.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/fields.h"

struct input;

/* "-" is the standard input. What is compressed reads as its content. */
struct input *input_open(const char *path, GError **error);
/* For a file that the user did not name: only a regular one, and never through a symbolic link. */
struct input *input_open_side_file(const char *path, GError **error);
void input_free(struct input *input);
DEFINE_OWNED(input)

/* For messages. */
const char *input_name(const struct input *input);
/* NULL unless it is a regular file, which input_open can open again. */
const char *input_origin(const struct input *input);
/* The same, but NULL for a compressed one too: so this file's bytes are the input's. */
const char *input_path(const struct input *input);
/* How much of the file or pipe has been read, before any decompression. */
uint64_t input_stored_size(const struct input *input);

/* The next `size` bytes, or all that are left. A failure to read looks like the end. */
struct span input_peek(struct input *input, size_t size);
void input_skip(struct input *input, size_t size);
/* Fails if reading did. */
gboolean input_check(const struct input *input, GError **error);
/* Why a compressed stream ended early, which input_check does not count as failing; or NULL. */
const char *input_damage(const struct input *input);

/*
 * The rest is text that has passed through any shell. A byte order mark is dropped, and UTF-16 with
 * one becomes UTF-8; other bytes stay as they are. If no newline is near, carriage returns end
 * lines.
 */
void input_begin_text(struct input *input);
/* Gives a line without the white space at its end. A line that damage cuts is left out. */
bool input_take_line(struct input *input, struct span *line);
/* Of the last line taken, from 1. */
size_t input_line_number(const struct input *input);
