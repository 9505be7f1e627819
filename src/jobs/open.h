/* jobs/ holds the work that the command line and the server share. This part opens files. */
#pragma once

#include "base/progress.h"
#include "profile/recording.h"

/*
 * Reads a recording, or another tool's file. Its content says which, and never its name. Another
 * tool's may also be a pipe, or "-" for stdin, and then has no `source`.
 */
struct recording *open_file(const char *path, GError **error);

/* An array that owns a struct recording for each of `paths`, which ends with NULL. */
GPtrArray *open_files(char *const *paths, struct progress *progress, GError **error);
