/*
 * Adds up what the tracer or the sampler saw, and turns it into the profiles and threads of
 * profile/threads.h. Its memory grows with distinct stacks, not with waits. One thread at a time
 * may use it. Images are indexes into the recording's, to which the caller adds them.
 */
#pragma once

#include "base/progress.h"
#include "profile/recording.h"
#include "waits/code.h"
#include "wire/wait_call.h"

struct wait_ledger;

/* Both arguments must outlive it. */
struct wait_ledger *wait_ledger_new(struct recording *recording, struct code *code);
void wait_ledger_free(struct wait_ledger *ledger);

/* Each gives a number other than 0, which is the same for equal arguments. */
uint32_t wait_ledger_stack(struct wait_ledger *ledger, const struct code_stack *stack);
/* A stack that is only a label, such as "[stack lost]". */
uint32_t wait_ledger_label(struct wait_ledger *ledger, const char *label);
/* What a descriptor leads to: "file" and a path, "tcp" and ":80", or "pipe" and NULL. */
uint32_t wait_ledger_file(struct wait_ledger *ledger, const char *type, const char *name);
/* `variable` is from code_locate_variable, or 0. The stack decides what kind of lock it is. */
uint32_t wait_ledger_futex(struct wait_ledger *ledger, enum wait_subject subject,
                           uint64_t variable);

struct wait_site {
    uint32_t image, stack;
    uint32_t call;   /* as in wire/wait_call.h */
    uint32_t object; /* a file or a futex; or 0 */
};

struct wait_amount {
    int64_t delay, count; /* the count may be METRIC_UNKNOWN */
};

/*
 * Adds to the profile of one state but STATE_RUNNING. If the site is in a system call, the delay
 * goes to `syscall` too, and the count does not. In `sched`, CALL_NONE gets no label.
 */
void wait_ledger_add_wait(struct wait_ledger *ledger, enum thread_state state,
                          struct wait_site site, struct wait_amount amount);
/* Adds to `waker` and `handover`. The waker's stack may be a label; its image is then the site's.
 */
void wait_ledger_add_waker(struct wait_ledger *ledger, struct wait_site site, uint32_t waker_image,
                           uint32_t waker_stack, struct wait_amount amount);
/* Adds to `syscall` the time that calls spent running, and how many they were. */
void wait_ledger_add_calls(struct wait_ledger *ledger, struct wait_site site,
                           struct wait_amount amount);
/* Adds to `cpu`. CALL_NONE gets no label. */
void wait_ledger_add_running(struct wait_ledger *ledger, struct wait_site site,
                             struct wait_amount amount);

struct wait_thread {
    uint32_t image;
    int tid;
    int own_tid; /* in its own PID namespace */
    const char *name;
    int64_t times[STATE_COUNT];
    /* The wait that it was in at the end, if `waited` is not 0. The caller adds it to `partial`. */
    int64_t waited;
    struct wait_site site;
    int owner; /* of the mutex, in the same namespace as `own_tid`; or 0 */
};

/* Once for each thread and image, when its life is over or the recording is. */
void wait_ledger_add_thread(struct wait_ledger *ledger, const struct wait_thread *thread);

/* Marks a metric of a profile as not measured; with NULL for the metric, both. */
void wait_ledger_set_unknown(struct wait_ledger *ledger, const char *profile, const char *metric);

/* Names the stacks, and fills the recording. A profile without rows is not stored. */
void wait_ledger_finish(struct wait_ledger *ledger, struct progress *progress);
