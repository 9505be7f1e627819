/* Keeps work that is dear, and can be put off, to a small part of the time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/clock.h"

/* It starts as {0}. */
struct allowance {
    int64_t paid_off; /* when the work so far will have been a two-hundredth of the time */
};

static inline bool allowance_is_left(const struct allowance *allowance, int64_t now)
{
    return allowance->paid_off < now + 2 * SECOND;
}

/* Time in which we were preempted is no work, and must not put off the next. */
static inline int64_t allowance_clock(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* `began` is from allowance_clock. */
static inline void allowance_spend(struct allowance *allowance, int64_t began)
{
    int64_t now = clock_now();
    allowance->paid_off = MAX(allowance->paid_off, now) + 200 * (allowance_clock() - began);
}
