/* jobs/ holds the work that the command line and the server share. This part opens files. */
#pragma once

#include "base/progress.h"
#include "import/options.h"
#include "profile/recording.h"

/*
 * Reads recordings, and other tools' files, into an array that owns a struct recording for each.
 * A file's content says what it is, and never its name. Another tool's may also be a pipe, or "-"
 * for stdin. The files of `strace -ff` make one recording, and their folder or their common prefix
 * stands for them. So do the numbered heap dumps of one process. A recording has a `source` only if
 * that path alone gives it again.
 *
 * A folder with .lens files stands for those, in the order of their names.
 *
 * `paths` ends with NULL. `options` may be NULL.
 */
GPtrArray *open_files(char *const *paths, const struct import_options *options,
                      struct progress *progress, GError **error);

/* It takes over the recording, even if it fails. */
typedef gboolean recording_taker(void *context, struct recording *recording, GError **error);

/* The same, but each recording is handed on before the next file is read. */
gboolean open_each(char *const *paths, const struct import_options *options,
                   struct progress *progress, recording_taker *take, void *context, GError **error);

/* The paths, with each folder of recordings replaced by its files. NULL follows the last. */
GPtrArray *open_list_files(char *const *paths);
