/*
 * The processors (Go's Ps) of a trace from 1.22 on. No profile is about them, but they order
 * events: a system call that lost its processor ends only after the thief has said so.
 */
#pragma once

#include "import/go/threads.h"

/* These numbers are in the trace. */
enum processor_state {
    PROCESSOR_RUNNING = 1,
    PROCESSOR_IDLE = 2,
    PROCESSOR_IN_SYSCALL = 3,
    PROCESSOR_ABANDONED = 4, /* in a system call, on a thread that is unknown or gone */
};

struct processor {
    uint64_t state, generation, sequence;
};

/* As threads_apply, for the events of processors. In a damaged generation, none of them waits. */
bool processors_apply(struct threads *threads, struct thread *thread);

static inline void processor_set(struct thread *thread, enum processor_state state)
{
    if (thread->processor)
        thread->processor->state = state;
}

static inline bool processor_awaits_thief(const struct threads *threads,
                                          const struct thread *thread)
{
    return thread->processor && thread->processor->state == PROCESSOR_IN_SYSCALL &&
           !threads->tables->generation->is_damaged;
}
