/*
 * How the goroutines of a Go trace spent their lives, grouped by entry function.
 *
 * In the wait profiles, the innermost frame of a stack has the reason for the wait in `attributes`,
 * in the runtime's words: "chan receive", "chan send", "select", "sync", "sync.(*Cond).Wait",
 * "network", "sleep" and others. It is empty where the trace gives none. In `waker`, it is the
 * reason of the wait that was ended.
 */
#pragma once

#include <stdint.h>

enum activity {
    ACTIVITY_RUNNING,
    ACTIVITY_IO,
    ACTIVITY_BLOCK,
    ACTIVITY_SLEEP,
    ACTIVITY_SYSCALL,
    ACTIVITY_SCHED,
    ACTIVITY_START,
    ACTIVITY_GC,
    ACTIVITY_PARTIAL,
    ACTIVITY_COUNT,
};

/* "running", and then for each wait the name of the profile that has the same total. */
extern const char *const activity_names[ACTIVITY_COUNT];

struct goroutine_group {
    uint32_t function; /* a string; 0 if the trace never shows it */
    int64_t count;
    int64_t times[ACTIVITY_COUNT]; /* they add up to the goroutines' lives within the trace */
};
