/* The file or stream that a view goes to. */
#pragma once

#include "base/cleanup.h"
#include "view/output.h"

struct destination;

/*
 * Finds out now whether `path` can be written, and leaves what it holds until destination_begin.
 * NULL and "-" mean stdout. Refuses to be any of `inputs`, which are paths or NULL. A new file
 * that `is_private` has mode 0600.
 */
struct destination *destination_open(const char *path, const GPtrArray *inputs, bool is_private,
                                     GError **error);
struct destination *destination_for_stream(FILE *stream);

/* Only that refusal, for a file that is written in another way. */
gboolean destination_check_is_no_input(const char *path, const GPtrArray *inputs, GError **error);

/* Removes a file that it made, unless that was finished. */
void destination_free(struct destination *destination);
DEFINE_OWNED(destination)

bool destination_is_terminal(const struct destination *destination);

/* From here on proclens ignores SIGPIPE and SIGXFSZ, so it must not start a program any more. */
struct output *destination_begin(struct destination *destination, size_t limit);

/* Says the writer's warnings. Fails if any write did. That the reader of a pipe has left is no
 * failure. */
gboolean destination_finish(struct destination *destination, GError **error);
