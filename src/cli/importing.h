/* The options that supply what another tool's log lacks. */
#pragma once

#include "cli/options.h"
#include "import/options.h"

/* Fails with ERROR_USAGE. Either way, `options` has to be cleared. */
gboolean importing_read(const struct arguments *arguments, struct import_options *options,
                        GError **error);
void importing_clear(struct import_options *options);
