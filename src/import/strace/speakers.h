/*
 * Whose line is it? On stderr, strace leaves the pid out while there is one task, so the first
 * process has none until it has company. Here that process is always FIRST_PROCESS.
 */
#pragma once

#include "import/strace/line.h"

enum {
    FIRST_PROCESS = 0,
};

struct speakers {
    int first_pid; /* 0 until the log tells */
    int last;      /* who had the latest line */
    bool first_is_gone;
    bool are_announced; /* strace says when it attaches, as it does without -q */
    GHashTable *others; /* whether each pid is alive */
};

void speakers_init(struct speakers *speakers);
void speakers_clear(struct speakers *speakers);

/* `is_forking` says whether any task is in the middle of a fork. */
int speakers_identify(struct speakers *speakers, const struct strace_line *line, bool is_forking);

void speakers_announce(struct speakers *speakers, int pid);
void speakers_fork(struct speakers *speakers, int child);
void speakers_exit(struct speakers *speakers, int id);
