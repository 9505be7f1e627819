/*
 * What each thread keeps to itself, and the way into and out of a wrapper. A record outlives its
 * thread and is used again, so their number follows the threads that run at one time.
 */
#pragma once

#include "target/heap/blocks.h"
#include "target/heap/dice.h"
#include "target/heap/gate.h"
#include "target/heap/sites.h"
#include "target/heap/stack.h"
#include "target/heap/thread_slots.h"

enum thread_mode {
    THREAD_NEW,     /* no record yet, or one that a fork has wiped */
    THREAD_IDLE,    /* in the program's own code */
    THREAD_BUSY,    /* in a wrapper */
    THREAD_PASSING, /* in a call of our own, whose allocations are not the program's */
    THREAD_ENDING,  /* its record is given back, and each further call borrows one */
};

struct thread {
    enum thread_mode mode;
    uint32_t last_site;
    uintptr_t last_block; /* while it is the thread's latest allocation, and is live */
    struct dice dice;
    uint64_t last_gap; /* as it was after `last_block` */
    int64_t unsettled;
    struct heap_thread *shared;
    struct thread *lent_for; /* the record to go back to, if this one is borrowed for one call */
    /* What operator new was asked for, and how far it may round that up on the way to malloc. */
    size_t new_size, new_rounding;
    struct site_copies copies;
    struct slot_supply supply;
    struct stack_memory stack;
    struct journal_filter journal;
    uint64_t last_pool_block; /* its serial number */
    const void *owner;        /* the owner's `current_thread`; NULL if free */
    struct thread *older;
};

/* Stand-ins that are never written, so that the fast path needs no check for NULL. */
extern const struct thread new_thread, passing_thread;

/* The record if it takes no search, and else a stand-in. */
HOT struct thread *thread_at_a_glance(void)
{
    if (likely(!attached_recorder))
        return local_thread;
    const void *key = __builtin_thread_pointer();
    const struct thread_slot *slot = thread_slot_first(key);
    return likely(slot->key == key) ? slot->thread : (struct thread *)&new_thread;
}

void threads_start(void);

struct thread *thread_enter_slowly(uintptr_t caller, bool allocating);
void thread_give_back(struct thread *thread);

/* Once tracking has stopped: whether no thread is in the state, and then making sure that none
 * looks. */
bool threads_are_idle(void);
void threads_leave_state(void);

HOT void thread_leave(struct thread *thread)
{
    publish(thread->shared->busy, 0);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (unlikely(thread->lent_for))
        thread_give_back(thread);
    else
        publish(thread->mode, THREAD_IDLE);
}

/*
 * NULL means that the call is to be passed on and not recorded. A forked child gets its state only
 * once it is `allocating`, since most do no more than exec.
 */
HOT struct thread *thread_enter(uintptr_t caller, bool allocating)
{
    if (unlikely(attached_recorder) && attach_is_over())
        return NULL;
    struct thread *thread = current_thread;
    if (likely(thread->mode == THREAD_IDLE))
        thread->mode = THREAD_BUSY;
    else if (!(thread = thread_enter_slowly(caller, allocating)))
        return NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    publish(thread->shared->busy, 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (likely(!acquire(state->gate)) || gate_wait(&thread->shared->busy, &thread->journal.calls))
        return thread;
    thread_leave(thread);
    return NULL;
}

struct thread *thread_begin_passing(void);
void thread_end_passing(struct thread *const *before);
/* To the end of the scope, this thread's calls are not recorded. */
#define PASSING                                                                                    \
    __attribute__((cleanup(thread_end_passing), unused)) struct thread *const thread_before =      \
        thread_begin_passing()
