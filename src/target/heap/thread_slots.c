#include "target/heap/thread_slots.h"

#include <sys/syscall.h>

#include "target/heap/thread.h"

#define MOST_PROBES 256

struct thread_slot thread_slots[THREAD_SLOTS];
THREAD_LOCAL struct thread *local_thread = (struct thread *)&new_thread;

/* For threads beyond the table. A thread that is passing never stores anything else. */
INHERITED static struct thread *no_place = (struct thread *)&passing_thread;

__attribute__((noinline)) struct thread **thread_slots_search(const void *key)
{
    for (size_t i = 0; i < MOST_PROBES; i++) {
        struct thread_slot *slot = &thread_slots[(scramble((uintptr_t)key) + i) % THREAD_SLOTS];
        if (!acquire(slot->thread) &&
            __sync_bool_compare_and_swap(&slot->thread, NULL, (struct thread *)&new_thread))
            publish(slot->key, key);
        if (acquire(slot->key) == key)
            return &slot->thread;
    }
    if (state)
        state_count_lost();
    return &no_place;
}

static struct thread_slot *own_slot(void)
{
    return (struct thread_slot *)((char *)thread_place() - offsetof(struct thread_slot, thread));
}

void thread_slots_note_end(void)
{
    if (attached_recorder)
        own_slot()->ended_tid = syscall(SYS_gettid);
}

void thread_slots_renew(void)
{
    if (attached_recorder && current_thread->mode == THREAD_ENDING &&
        own_slot()->ended_tid != syscall(SYS_gettid))
        current_thread = (struct thread *)&new_thread;
}

bool thread_slots_are_idle(void)
{
    for (size_t i = 0; i < THREAD_SLOTS; i++) {
        const struct thread *thread = acquire(thread_slots[i].thread);
        if (thread && (thread->mode == THREAD_BUSY || thread->mode == THREAD_PASSING))
            return false;
    }
    return true;
}
