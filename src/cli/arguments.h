/* Reads a command line by the table of options. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "cli/options.h"
#include "machine/machine.h"

/* What was typed. The strings are those of argv. */
struct arguments {
    GPtrArray *values[OPTION_COUNT]; /* one for each use; "" if the option takes no argument */
    GPtrArray *operands;             /* with NULL after the last */
    bool names_processes;            /* the operands are no program to run */
};

struct command;

/*
 * For a command that can run a program or attach: whether the words ask for the second. They do
 * with -p, --tree or --duration, or if the first operand is a number or names no program; never
 * after --.
 */
bool words_name_processes(const struct command *command, char **words);

/* `words` begins with the command's name. Fails with ERROR_USAGE. */
struct arguments *arguments_parse(const struct command *command, char **words, GError **error);
void arguments_free(struct arguments *arguments);
DEFINE_OWNED(arguments)

/* The last value of an option, or NULL if it was not given. */
const char *arguments_get(const struct arguments *arguments, enum option_id option);

/* The processes that -p and the operands name. */
GPtrArray *arguments_processes(const struct arguments *arguments);

/* Connects to the one that --host names, or gives this one. */
struct machine *arguments_machine(const struct arguments *arguments, GError **error);

/* unit_parse, with the option's name in the error. */
gboolean option_parse_amount(enum option_id option, const char *text, enum unit unit,
                             int64_t *value, GError **error);

/* Reads --every, which is 1s by default, and --count, which leaves `count` alone if it is absent.
 */
gboolean arguments_read_series(const struct arguments *arguments, int64_t *interval, int64_t *count,
                               GError **error);
