/* cli/ has one file for each command, which reads its options, calls down, and prints. */
#pragma once

#include "cli/arguments.h"

enum status {
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_OVER_BUDGET = 3,
    /* As with env and the shell, for commands that run a program. */
    STATUS_RECORDER_FAILED = 125,
    STATUS_PROGRAM_UNFIT = 126,
    STATUS_PROGRAM_ABSENT = 127,
    STATUS_FIRST_SIGNAL = 128,
};

struct example {
    const char *command, *meaning;
};

struct command {
    const char *name;
    enum command_id id;
    /* Returns the exit status. If it sets `error`, the status follows from that instead. */
    int (*run)(const struct arguments *arguments, GError **error);
    bool runs_program; /* the first operand ends the options, and the status is the program's */
    bool attaches;     /* it takes running processes too, and is then as if it ran no program */
    const char *operands, *summary, *description;
    struct example examples[5];
    const struct action *actions; /* what its first operand may be, or NULL */
};

extern const struct command heap_command, waits_command, files_command, report_command;
extern const struct command snapshot_command, pages_command, serve_command, config_command;
extern const struct command ps_command, stats_command, maps_command, doctor_command;
extern const struct command devices_command;

/* It ends with NULL. */
extern const struct command *const commands[];

/* Fails with ERROR_USAGE. */
const struct command *command_find(const char *name, GError **error);

/* The values of --mode, by enum wait_mode. It ends with NULL. */
extern const char *const wait_mode_names[];
