/* The view options that are only for the file profiles. */
#pragma once

#include "cli/showing.h"

/* The name of the format that one of them asks for, or NULL. */
const char *path_options_implied_format(const struct arguments *arguments);

/* Fills in what they and the format, which is chosen by now, mean for the query and the budget. */
gboolean path_options_read(struct showing *showing, const struct arguments *arguments,
                           GError **error);
