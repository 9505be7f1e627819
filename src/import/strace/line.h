/*
 * One line of strace's output, taken apart:
 *
 *     [pid  4211] 08:09:33.816326 openat(AT_FDCWD, "a", O_RDONLY) = 3</x/a> <0.000023>
 */
#pragma once

#include "import/strace/table.h"

enum line_kind {
    LINE_FOREIGN,    /* not strace's */
    LINE_REMARK,     /* a signal, a stack frame or a message */
    LINE_CALL,       /* `text` follows the opening parenthesis, and may stop anywhere */
    LINE_RESUMED,    /* `text` follows "resumed>" */
    LINE_EXIT,       /* `number` is the wait status */
    LINE_SUPERSEDED, /* `number` is the thread that execs */
    LINE_SUMMARY,    /* the heading of the table of -C */
};

enum clock_kind {
    CLOCK_NONE,
    CLOCK_SINCE_1970,
    CLOCK_OF_DAY,
    CLOCK_SINCE_LAST_LINE,
};

struct strace_line {
    enum line_kind kind;
    int pid;        /* or 0 */
    bool is_tagged; /* the pid is in brackets, as it is on stderr */
    enum clock_kind clock;
    int64_t time;
    struct span name, text;
    const struct call_row *row; /* or NULL */
    int number;
};

void strace_line_parse(struct span text, struct strace_line *line);

struct strace_result {
    bool is_known; /* not so for a call that is to be restarted, or never returned */
    int value;     /* -1 if it failed or is too large */
    int error;
};

/* Takes `) = 3` and what follows it from the end of a call's text. */
bool strace_take_result(struct span *text, struct strace_result *result);
