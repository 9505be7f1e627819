#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND ((int64_t)1000 * 1000)
#define SECOND (1000 * MILLISECOND)

/* Nanoseconds on the monotonic clock. */
static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}
