/* --undeclared, which takes the place of a view. */
#pragma once

#include "cli/showing.h"

/* Refuses the view options that mean nothing with it. */
gboolean undeclared_read_options(struct showing *showing, const struct arguments *arguments,
                                 GError **error);

/*
 * Finds and writes the findings. Returns 0, STATUS_OVER_BUDGET, or STATUS_FAILED with an error.
 * `is_trusted` says that this process has just run the recorded command.
 */
int undeclared_present(const struct showing *showing, const GPtrArray *recordings, bool is_trusted,
                       struct destination *destination, GError **error);
