/* Where a view goes, and how it should look there. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/progress.h"

#define OUTPUT_NO_LIMIT SIZE_MAX

struct output {
    GString *text; /* writers append here, and call output_drain after each row */
    FILE *file;    /* NULL keeps everything in `text` */
    int failure;   /* the errno of the first write that failed */
    size_t written;
    struct progress *progress;
    bool is_terminal;
    GPtrArray *warnings; /* of untrusted lines for the caller to pass on and free; or NULL */

    /* For text that people read. */
    size_t width; /* in columns; 0 shortens nothing */
    size_t limit; /* of rows; 0 leaves it to the format */
    bool colour;
};

/* Writes and empties `text`. Returns false once a write has failed: the writer should then stop. */
bool output_flush(struct output *output);

/* For what the user has to know, and the format has no room for. */
void output_warn(struct output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A path with its own bytes, and `ending`. It is escaped for a terminal, or if it has the ending.
 */
void output_append_path(struct output *output, const char *path, char ending);

/* Like output_flush, but only when enough has gathered. */
static inline bool output_drain(struct output *output)
{
    return output->text->len < 65536 ? !output->failure : output_flush(output);
}

static inline size_t output_limit(const struct output *output, size_t by_default)
{
    return output->limit ? output->limit : by_default;
}
