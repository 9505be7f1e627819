/*
 * Runs the command that a recorder watches. The command keeps our streams, terminal, limits and
 * signal settings. Signals that are sent to proclens alone are passed on to it.
 */
#pragma once

#include "base/progress.h"
#include "probe/launch.h"
#include "profile/collector.h"

struct supervisor {
    char **words;
    struct launch launch;
    struct inheritance inheritance;
    sigset_t caught;
    int wait_status;
    int helper_pid;
};

/*
 * Forks, and leaves the child waiting. Call it before any thread is started: from here to
 * supervisor_end the signals that would end proclens are blocked. Call supervisor_end whether or
 * not it fails.
 */
gboolean supervisor_prepare(struct supervisor *supervisor, char **words,
                            const struct collector *collector, bool quiet, GError **error);

gboolean supervisor_release(struct supervisor *supervisor, GError **error);

/* Until the command itself has ended, which sets `wait_status`. */
void supervisor_wait(struct supervisor *supervisor);

/*
 * Gives the descendants that are left two seconds, or with `all` as long as they take; a signal
 * ends the wait. Returns the text of a note that names those that still run, or NULL.
 */
char *supervisor_wait_for_rest(struct supervisor *supervisor, bool all, struct progress *progress);

void supervisor_end(struct supervisor *supervisor);
