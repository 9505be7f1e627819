/*
 * How the threads of a `waits` recording spent their lives, and the shape of its profiles.
 *
 * A path is a call stack, outermost first, and then up to two labels: the system call, such as
 * "[futex]", "[page fault]" or "[stopped]", and what was waited for: "[mutex accounts]", "[mutex]",
 * "[condition]", "[rwlock]", "[semaphore]", "[join]", "[file /var/log/x]", "[pipe]", "[tcp :6379]",
 * "[tcp to 10.0.0.5:5432]", "[unix /run/x.sock]". The `attributes` of the first are LABEL_CALL.
 * Those of the second are its first word. A stack that is not whole starts with a label too.
 *
 * The profile `handover` has the waits of `waker`. Its path is that of the wait, then the label
 * LABEL_ENDED_BY, and then the stack that ended the wait, innermost first.
 */
#pragma once

#include "profile/goroutines.h"

#define LABEL_CALL "call"
#define LABEL_ENDED_BY "[ended by]"

/* One thread within one image. */
struct thread_life {
    uint32_t image;
    int32_t tid;   /* as the recorder sees it; 0 for several threads of one name, added up */
    int64_t count; /* of threads */
    char *name;    /* the kernel's comm, when it was last seen */
    /* They add up to its life within the recording. Those that only Go has are 0. */
    int64_t times[ACTIVITY_COUNT];

    /* The wait that it was in when the recording or its process ended. */
    int64_t waited;      /* 0 without one */
    uint32_t tree, node; /* its path; the node is not checked when a file is read */
    int32_t holder_tid;  /* of the thread that holds the mutex, if it is one and that is known */
};
