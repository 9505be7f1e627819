/* The options that supply what another tool's file lacks, or choose a part of it. */
#pragma once

#include "base/progress.h"
#include "cli/arguments.h"
#include "import/options.h"
#include "profile/recording.h"

/* Fails with ERROR_USAGE. Either way, `options` has to be cleared. */
gboolean importing_read(const struct arguments *arguments, struct import_options *options,
                        GError **error);
void importing_clear(struct import_options *options);

/* It is an ERROR_USAGE if an option for Go traces could not act on the recording's file. */
gboolean importing_check(const struct import_options *options, const struct recording *recording,
                         GError **error);

/* The options that only some kinds of file take, as a set of those that act on this recording. */
unsigned importing_find_used(const struct recording *recording);

/* It is an ERROR_USAGE if one of those was given, and is not in the union of all files' sets. */
gboolean importing_check_used(const struct import_options *options, unsigned used, GError **error);

/* open_files, with importing_check. */
GPtrArray *importing_open(char *const *paths, const struct import_options *options,
                          struct progress *progress, GError **error);
