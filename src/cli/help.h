/* What proclens says of itself on stdout, from the tables of commands and options. */
#pragma once

#include "cli/commands.h"

#define HELP_PURPOSE                                                                               \
    "Shows where a program's memory is, what it waits for and which files it needs."

/* For one command, or with NULL for all. */
gboolean help_print(const struct command *command, GError **error);
gboolean version_print(GError **error);
/* proclens.1, in roff. */
gboolean manual_print(GError **error);
