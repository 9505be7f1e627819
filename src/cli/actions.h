/* Commands whose first operand says what to do, as in `config set`. */
#pragma once

#include "cli/tabling.h"

struct action {
    const char *name, *operands;
    unsigned fewest, most;
    /* `host` is that of --host, or NULL. */
    gboolean (*run)(const struct tabling *tabling, const char *host, char **words, GError **error);
};

/* `actions` starts with the default, and ends with an empty row. Returns the exit status. */
int actions_run(const char *command, const struct action *actions,
                const struct table_column *columns, const struct arguments *arguments,
                GError **error);
