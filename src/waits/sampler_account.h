/*
 * Shares out one thread's life. From one moment at which it is seen blocked to the next, the time
 * in which it was neither running nor runnable is exact. That goes to the two waits that were seen.
 */
#pragma once

#include "waits/ledger.h"
#include "waits/sampler_files.h"

struct seen_wait {
    enum thread_state state;
    struct wait_site site;
    bool is_over; /* the thread ran again while we read it */
};

struct account {
    struct wait_ledger *ledger;
    struct wait_thread life;
    int64_t born, looked; /* on the monotonic clock, as every moment here is */
    int64_t gap;          /* between the last two looks */
    struct task_counters counters;
    struct wait_site place; /* where it was last seen, which gets its runnable time */
    int64_t cpu_placed;     /* the running time that has a stack */

    bool is_waiting;       /* it has not run since `wait` was seen */
    struct seen_wait wait; /* the last one; its stack is 0 before the first */
    struct wait_amount waited;
    int64_t wait_seen, wait_turns;
    int64_t wait_claim; /* what it may have lasted beyond `waited`, by the looks alone */

    int64_t waits_counted;
    /* What the last account_check found. */
    int64_t checked_waits, checked_rest;
    int64_t withheld; /* of the rest, what is known to be no wait */
};

/* `counters` and `waits` are what the thread had when it was `born`. */
struct account account_make(struct wait_ledger *ledger, uint32_t image, int64_t born,
                            struct task_counters counters, int64_t waits);

/* Starts each look. It clears `is_waiting` if the thread has run. */
void account_look(struct account *account, int64_t now, struct task_counters counters);

/* The thread is in a new wait. `waits` counts its voluntary switches, or is METRIC_UNKNOWN. */
void account_see_wait(struct account *account, struct seen_wait wait, int64_t waits);

/* Tells waits from time that the kernel counts for nobody, in a thread that is not seen blocked. */
void account_check(struct account *account, int64_t waits);

void account_see_running(struct account *account, uint32_t stack, int64_t time);

/* Adds the thread to the ledger. With `is_cut`, it never came back from its last wait. */
void account_close(struct account *account, int64_t end, bool is_cut);
