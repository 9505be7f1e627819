#include "target/heap/reports.h"

#include <sys/syscall.h>
#include <time.h>

#define PROCLENS_DISABLE /* only its numbers are needed */
#include "proclens.h"
#include "target/heap/pools.h"

static bool keep_live_sites(void)
{
    for (uint32_t i = 1, last = acquire(state->last[HEAP_SITES]); i <= last; i++) {
        /* Another thread may have taken the index, and not yet its memory. */
        if (!table_reach(HEAP_SITES, i))
            return false;
        const struct heap_site *site = site_at(i);
        struct heap_marked marked = {.live = acquire(site->live),
                                     .live_count = acquire(site->live_count),
                                     .node = acquire(site->node),
                                     .leaf = site->leaf};
        if (!marked.live && !marked.live_count)
            continue;
        uint32_t index = table_add(HEAP_MARKED);
        if (!index)
            return false;
        *(struct heap_marked *)table_at(HEAP_MARKED, index) = marked;
    }
    return true;
}

static bool add_mark(const char *name)
{
    uint32_t index = state->last[HEAP_MARKS] + 1;
    if (index > HEAP_MOST_MARKS) {
        state->marks_dropped++;
        return true;
    }
    struct timespec now = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    struct heap_mark mark = {.time = now.tv_sec * 1000000000 + now.tv_nsec,
                             .name = name_add(name),
                             .first = state->last[HEAP_MARKED] + 1};
    if (!mark.name || !keep_live_sites() || !table_reach(HEAP_MARKS, index))
        return false;
    mark.end = state->last[HEAP_MARKED] + 1;
    *(struct heap_mark *)table_at(HEAP_MARKS, index) = mark;
    publish(state->last[HEAP_MARKS], index);
    return true;
}

static bool serve(struct thread *thread, int what, const void *pool, const char *name,
                  uintptr_t start, size_t size, uint32_t stack)
{
    LOCKED;
    if (what == PROCLENS_ALLOCATE && start)
        return pools_allocate(thread, pool, name, start, size, stack);
    if (what == PROCLENS_FREE_RANGE && size)
        pools_free(thread, pool, start, size - 1 > ~start ? UINTPTR_MAX : start + size - 1);
    return what != PROCLENS_MARK || add_mark(name);
}

void reports_take(int what, const void *pool, const char *name, const void *start, size_t size)
{
    struct thread *thread = thread_enter(caller_address(CALLER_FRAME), what != PROCLENS_FREE_RANGE);
    if (!thread)
        return;
    /* Unwinding may take the loader's lock, so it comes before ours. */
    uint32_t stack =
        what == PROCLENS_ALLOCATE ? stack_site(&thread->stack, CALLER_FRAME, HEAP_LEAF_POOL) : 0;
    if (!serve(thread, what, pool, name && *name ? name : "[unnamed]", (uintptr_t)start, size,
               stack))
        state_count_lost();
    thread_leave(thread);
}

void reports_answer(void *hook)
{
    uintptr_t *word = hook;
    if ((uintptr_t)word % sizeof *word == 0 && system_can_read((uintptr_t)word) &&
        (acquire(*word) == PROCLENS_UNASKED || acquire(*word) == PROCLENS_ABSENT))
        publish(*word, (uintptr_t)reports_take);
}
