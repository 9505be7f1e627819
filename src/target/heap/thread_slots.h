/*
 * Where each thread keeps its record. An attached library has no thread-local storage, which only
 * the loader can give, so it has a table by thread pointer instead.
 */
#pragma once

#include "target/heap/attach.h"

#define THREAD_SLOTS 16384

struct thread_slot {
    const void *key; /* written last */
    struct thread *thread;
    long ended_tid; /* a later thread may get the same pointer */
};

extern struct thread_slot thread_slots[THREAD_SLOTS];
extern THREAD_LOCAL struct thread *local_thread;

struct thread **thread_slots_search(const void *key);

HOT struct thread_slot *thread_slot_first(const void *key)
{
    return &thread_slots[scramble((uintptr_t)key) % THREAD_SLOTS];
}

HOT struct thread **thread_place(void)
{
    if (likely(!attached_recorder))
        return &local_thread;
    const void *key = __builtin_thread_pointer();
    struct thread_slot *slot = thread_slot_first(key);
    return likely(slot->key == key) ? &slot->thread : thread_slots_search(key);
}

#define current_thread (*thread_place())

/* The thread's destructors have run. */
void thread_slots_note_end(void);
/* Empties the slot if the thread that ended in it was another. */
void thread_slots_renew(void);

/* Whether no thread is inside a wrapper. */
bool thread_slots_are_idle(void);
