/*
 * Runs the command that a recorder watches. The command keeps our streams, terminal, limits and
 * signal settings, and signals that are sent to us alone are passed on to it. None of that holds
 * for one that has `streams` of its own, but for the limits.
 */
#pragma once

#include "base/complaint.h"
#include "base/progress.h"
#include "probe/launch.h"

#define SUPERVISOR_WAITING "waiting for the command's children"

struct supervisor {
    /* Set by the caller, with zeros in the rest. */
    char **words;
    struct inheritance inheritance; /* but for its signal settings */
    int helper_pid;                 /* a child of ours that is none of the command's; or 0 */

    struct launch launch;
    sigset_t caught;
    int wait_status;     /* -1 until the command has ended; atomic */
    bool is_interrupted; /* atomic */
};

/* Those that would end us, and then 0. */
extern const int supervisor_signals[];

/*
 * Forks, and leaves the child waiting. From here to supervisor_end this thread blocks the signals
 * that it waits for, and so must every other. Call supervisor_end whether or not it fails.
 */
bool supervisor_prepare(struct supervisor *supervisor, char **environment,
                        struct complaint *complaint);

enum start_outcome {
    START_DONE,
    START_FAILED,
    START_ABSENT, /* the command was not found */
    START_UNFIT,  /* it was found, and could not be run */
};

enum start_outcome supervisor_release(struct supervisor *supervisor, struct complaint *complaint);

/* Until the command itself has ended, which sets `wait_status`. */
void supervisor_wait(struct supervisor *supervisor);

/*
 * Gives the descendants that are left two seconds, or with `all` as long as they take; a signal
 * ends the wait. Returns whether none is left, and else names them.
 */
bool supervisor_wait_for_rest(struct supervisor *supervisor, bool all, struct progress *progress,
                              struct complaint *complaint);

/* From any thread: a signal for the command or its group, or else the end of that wait. */
void supervisor_signal(struct supervisor *supervisor, int signal, bool to_group);

void supervisor_end(struct supervisor *supervisor);
