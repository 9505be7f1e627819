/* --goroutines: a table in place of the view. */
#pragma once

#include "cli/showing.h"

/* Fails with ERROR_USAGE if another option does not go with it. */
gboolean goroutines_read_options(struct showing *showing, const struct arguments *arguments,
                                 GError **error);

gboolean goroutines_write(const struct showing *showing, const GPtrArray *recordings,
                          GError **error);
