#include "target/heap/thread.h"

#include <pthread.h>
#include <string.h>

#include "target/heap/image.h"
#include "target/heap/level.h"
#include "target/heap/samples.h"

/* Before glibc 2.34, a program without threads lacks these. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific
#pragma weak pthread_key_delete

#define KEYS_WITHOUT_MALLOC 32

const struct thread new_thread = {.mode = THREAD_NEW}, passing_thread = {.mode = THREAD_PASSING};
static const struct thread ending_thread = {.mode = THREAD_ENDING};

INHERITED static pthread_key_t exit_key;
INHERITED static bool has_exit_key;
static struct thread *newest;

struct thread *thread_begin_passing(void)
{
    struct thread *before = current_thread;
    current_thread = (struct thread *)&passing_thread;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return before;
}

void thread_end_passing(struct thread *const *before)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current_thread = *before;
}

static struct thread *add_record(void)
{
    LOCKED;
    struct thread *thread = private_take_lasting(sizeof *thread);
    uint32_t index = thread ? table_add(HEAP_THREADS) : 0;
    if (!index || !stack_memory_start(&thread->stack) ||
        (newest && !site_copies_start(&thread->copies)))
        return NULL;
    thread->shared = table_at(HEAP_THREADS, index);
    if (sample_rate) {
        thread->dice.seed = state->sample_seed + ((uint64_t)index << 40);
        dice_draw_gap(&thread->dice, sample_rate);
    }
    thread->owner = &current_thread;
    thread->older = newest;
    publish(newest, thread);
    return thread;
}

static struct thread *take_record(bool first_call)
{
    struct thread *thread = acquire(newest);
    for (; thread; thread = thread->older) {
        const void *owner = acquire(thread->owner);
        /* A thread whose first call came after its destructors never gave its record back. But it
           is gone if a new thread has its thread-local storage. */
        if (first_call && owner == &current_thread)
            return thread;
        if (!owner && __sync_bool_compare_and_swap(&thread->owner, NULL, &current_thread))
            break;
    }
    if (!thread)
        thread = add_record();
    if (thread)
        level_count_threads(1);
    return thread;
}

void thread_give_back(struct thread *thread)
{
    level_settle(&thread->unsettled);
    level_count_threads(-1);
    current_thread = thread->lent_for;
    publish(thread->owner, NULL);
}

bool threads_are_idle(void)
{
    for (const struct thread *thread = acquire(newest); thread; thread = thread->older)
        if (acquire(thread->owner) && acquire(thread->mode) == THREAD_BUSY)
            return false;
    return true;
}

void threads_leave_state(void)
{
    static struct heap_thread nowhere;
    for (struct thread *thread = acquire(newest); thread; thread = thread->older)
        publish(thread->shared, &nowhere);
}

static void end_thread(void *record)
{
    struct thread *thread = record;
    if (thread != current_thread || thread->mode != THREAD_IDLE)
        return;
    thread->mode = THREAD_BUSY;
    thread_slots_note_end();
    thread->lent_for = (struct thread *)&ending_thread;
    thread_give_back(thread);
}

/*
 * glibc allocates for the values of later keys, so ours is made before the program's. Where that is
 * too late, a record is only used again by a thread that gets its owner's storage.
 */
void threads_start(void)
{
    if (has_exit_key || !pthread_key_create || pthread_key_create(&exit_key, end_thread) != 0)
        return;
    has_exit_key = exit_key < KEYS_WITHOUT_MALLOC;
    if (!has_exit_key)
        pthread_key_delete(exit_key);
}

static struct thread *take_own_record(bool allocating)
{
    PASSING;
    struct thread *thread = image_start(allocating) ? take_record(true) : NULL;
    if (thread) {
        memset(&thread->stack.readable, 0, sizeof thread->stack.readable);
        thread->last_block = 0;
        if (has_exit_key)
            pthread_setspecific(exit_key, thread);
    }
    return thread;
}

RARE struct thread *thread_enter_slowly(uintptr_t caller, bool allocating)
{
    thread_slots_renew();
    struct thread *before = current_thread;
    bool from_allocator = span_holds(next.allocator, caller) || span_holds(next.ours.span, caller);
    bool is_nested = before->mode == THREAD_BUSY && from_allocator;
    /* This call may have found the gap short, which must not raise the chance of the next. */
    if (is_nested && allocating && sample_rate)
        dice_draw_gap(&before->dice, sample_rate);
    if (before->mode == THREAD_PASSING || is_nested)
        return NULL;
    /* A busy thread is in a signal handler, which counts as one more thread. */
    bool borrows = before->mode != THREAD_NEW && image_is_tracked();
    struct thread *thread = borrows ? take_record(false) : take_own_record(allocating);
    if (!thread) {
        if (image_is_tracked())
            state_count_lost();
        return NULL;
    }
    thread->mode = THREAD_BUSY;
    thread->lent_for = borrows ? before : NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current_thread = thread;
    return thread;
}
