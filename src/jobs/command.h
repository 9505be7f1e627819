/*
 * Runs the command that a recorder watches. The command keeps our streams, terminal, limits and
 * signal settings. Signals that are sent to proclens alone are passed on to it.
 */
#pragma once

#include "base/progress.h"
#include "probe/launch.h"
#include "profile/recording.h"

struct command {
    char **words;
    struct launch launch;
    struct inheritance inheritance;
    sigset_t caught;
    int wait_status;
};

/*
 * Forks, and leaves the child waiting. Call it before any thread is started: from here to
 * command_end the signals that would end proclens are blocked. Call command_end whether or not it
 * fails.
 */
gboolean command_prepare(struct command *command, char **words, char **environment, GError **error);

gboolean command_release(struct command *command, GError **error);

/* Until the command itself has ended, which sets `wait_status`. */
void command_wait(struct command *command);

/*
 * Gives the descendants that are left two seconds, or with `all` as long as they take; a signal
 * ends the wait. Returns the text of a note that names those that still run, or NULL.
 */
char *command_wait_for_rest(struct command *command, bool all, struct progress *progress);

void command_end(struct command *command);
