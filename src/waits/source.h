/*
 * waits/ records where threads wait. One of two sources fills the ledger: the tracer, which is
 * exact and needs privileges, or the sampler.
 */
#pragma once

#include "waits/ledger.h"

struct wait_task {
    struct recording *recording;
    struct code *code;
    struct wait_ledger *ledger;
    /* Of int. These are recorded, with every process and thread that they start from now on. */
    const GArray *pids;
    bool awaits_exec; /* it is one child of ours, which counts from its exec */
    bool all_calls;   /* every system call is to be timed, whatever that costs */
    int64_t origin;   /* the recording's start on the monotonic clock */
};

struct wait_source_type {
    /* Starts no thread, since we fork next. An error says why this source cannot work here. */
    void *(*open)(GError **error);
    /* Until `stop`, what the task points to belongs to the source. A failure has added nothing. */
    gboolean (*start)(void *source, const struct wait_task *task, GError **error);
    /* Whether every process is gone. Any thread may ask. */
    bool (*is_over)(void *source);
    /* Adds the rest, with the waits that still go on, and its notes. */
    void (*stop)(void *source);
    void (*free)(void *source);
};

extern const struct wait_source_type wait_tracer, wait_sampler;
