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
 * `paths` ends with NULL. `options` may be NULL.
 */
GPtrArray *open_files(char *const *paths, const struct import_options *options,
                      struct progress *progress, GError **error);
