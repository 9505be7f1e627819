/* The one table of options, for the parser, the help, the man page and the completions. */
#pragma once

#include <stdbool.h>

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
    const char *argument; /* its name in the help, or NULL; FILE, DIR and PID are completed */
    const char *help;     /* NULL keeps it out of the help */
    unsigned commands;
    char letter;      /* or 0 */
    bool shapes_view; /* it asks for a particular view, in place of the overview */
};

extern const struct option_row option_table[OPTION_COUNT];
