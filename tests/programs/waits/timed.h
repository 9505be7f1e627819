/* The programs time their own waits, so that a test knows the truth on a loaded machine too. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "../heap/case.h"

#define MILLISECOND 1000000LL

static inline long long clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static inline void tell(const char *name, long long value)
{
    dprintf(STDOUT_FILENO, "%s %lld\n", name, value);
}

/* Prints the name of the function that it stands in, and how long the statement took. */
#define TIMED(statement)                                                                           \
    do {                                                                                           \
        long long start = clock_read(CLOCK_MONOTONIC);                                             \
        statement;                                                                                 \
        tell(__func__, clock_read(CLOCK_MONOTONIC) - start);                                       \
    } while (0)

FRAME __attribute__((unused)) void nap(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * MILLISECOND};
    while (nanosleep(&left, &left))
        CHECK(errno == EINTR);
}

#define NAPPING_SITE(name, milliseconds)                                                           \
    FRAME void name(void)                                                                          \
    {                                                                                              \
        TIMED(nap(milliseconds));                                                                  \
    }

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    CHECK(pthread_create(&thread, &attributes, function, argument) == 0);
    return thread;
}

static inline void name_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}
