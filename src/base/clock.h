#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND ((int64_t)1000 * 1000)
#define SECOND (1000 * MILLISECOND)

/* In nanoseconds; 0 if there is no such clock, as for a process that is gone. */
static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* Nanoseconds on the monotonic clock. */
static inline int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}
