/*
 * Threads that stand still under ptrace. They are seized and never signalled, so they go on by
 * themselves when the thread that traces them ends, however it ends.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/cleanup.h"

struct tracees {
    GArray *tids; /* of int */

    GThread *reaper;
    GMutex lock; /* for it to read `tids` */
    GCond ending;
    bool is_over;
};

struct tracees *tracees_new(void);
/* Lets them all go on. A call that the stop made fail with EINTR starts again instead. */
void tracees_free(struct tracees *tracees);
DEFINE_OWNED(tracees)

/* Stops more threads. Those that are gone or here already are passed over. */
gboolean tracees_stop(struct tracees *tracees, const int *tids, size_t count, GError **error);

bool tracees_have(const struct tracees *tracees, int tid);

enum tracee_stop {
    TRACEE_HALTED, /* where signals are delivered, so its call can start again from there */
    TRACEE_AT_CALL,
    TRACEE_FAULTED,
    TRACEE_GONE,
    TRACEE_LATE,
};

/* Lets one run to its next system call's start or end. */
enum tracee_stop tracee_run_to_call(int tid);
/* Brings one from there to a halt again. */
enum tracee_stop tracee_halt(int tid);
/* A child that is traced from its start halts before its first instruction. */
enum tracee_stop tracee_await_birth(int tid);
