/* The one table of options, from which both the parser and the help are made. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "machine/machine.h"

enum option_id {
    OPTION_OUTPUT,
    OPTION_WAIT,
    OPTION_QUIET,
    OPTION_HOST,
    OPTION_PID,
    OPTION_TREE,
    OPTION_DURATION,
    OPTION_SAMPLE,
    OPTION_MODE,
    OPTION_ALL_CALLS,
    OPTION_BY,
    OPTION_EVERY,
    OPTION_TIMES,
    OPTION_NO_PAUSE,
    OPTION_BLOCKS,
    OPTION_LEAKS,
    OPTION_SUPPRESSIONS,
    OPTION_ALL,
    OPTION_SORT,
    OPTION_RULES,
    OPTION_PROFILE,
    OPTION_METRIC,
    OPTION_SNAPSHOT,
    OPTION_AT,
    OPTION_PROCESS,
    OPTION_MACHINE,
    OPTION_BY_MACHINE,
    OPTION_BASE,
    OPTION_FOCUS,
    OPTION_IGNORE,
    OPTION_HIDE,
    OPTION_LINES,
    OPTION_WHO,
    OPTION_ALLOW,
    OPTION_UNDECLARED,
    OPTION_ROOT_DIR,
    OPTION_VARIABLE,
    OPTION_BLACKLIST,
    OPTION_EXPAND,
    OPTION_NULL,
    OPTION_TARGET,
    OPTION_CWD,
    OPTION_ROOT_PID,
    OPTION_DRIVE,
    OPTION_LOCAL,
    OPTION_THREADS,
    OPTION_GOROUTINES,
    OPTION_GOROUTINE,
    OPTION_REGION,
    OPTION_TASK,
    OPTION_FROM,
    OPTION_TO,
    OPTION_BINARY,
    OPTION_SYSROOT,
    OPTION_SYMBOL_PATH,
    OPTION_MAPS,
    OPTION_UNIT,
    OPTION_LIMIT,
    OPTION_FAIL_ABOVE,
    OPTION_FORMAT,
    OPTION_LISTEN,
    OPTION_ALLOW_HOST,
    OPTION_TOKEN_FILE,
    OPTION_SCRAPE_TOKEN_FILE,
    OPTION_SCRAPE_LISTEN,
    OPTION_HELP,
    OPTION_COUNT,
};

/* Bits. */
enum command_id {
    COMMAND_HEAP = 1,
    COMMAND_REPORT = 2,
    COMMAND_SNAPSHOT = 4,
    COMMAND_PAGES = 8,
    COMMAND_PS = 16,
    COMMAND_STATS = 32,
    COMMAND_MAPS = 64,
    COMMAND_DOCTOR = 128,
    COMMAND_FILES = 256,
    COMMAND_WAITS = 512,
    COMMAND_SERVE = 1024,
    COMMAND_CONFIG = 2048,
    COMMAND_DEVICES = 4096,
};

struct option_row {
    const char *name;
    const char *argument; /* its name in the help; NULL if it takes none */
    const char *help;     /* NULL keeps it out of the help */
    unsigned commands;
    char letter;      /* or 0 */
    bool shapes_view; /* it asks for a particular view, in place of the overview */
};

extern const struct option_row option_table[OPTION_COUNT];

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
