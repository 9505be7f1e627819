/* --goroutines and --threads: a table of how they spent their lives, in place of the view. */
#pragma once

#include "cli/showing.h"

/* Fails with ERROR_USAGE if another option does not go with it. */
gboolean lives_read_options(struct showing *showing, const struct arguments *arguments,
                            GError **error);

gboolean lives_write(const struct showing *showing, const GPtrArray *recordings,
                     struct destination *destination, GError **error);
