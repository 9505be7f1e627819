#include "target/heap/level.h"

_Alignas(HEAP_LINE) int64_t level_slack;
static int thread_count;

static void choose_slack(int64_t peak)
{
    /* In coarse steps, so that this line too is rarely written. */
    int64_t slack = acquire(thread_count) > 1 ? (peak >> 18) << 10 : 0;
    slack = slack < LEVEL_SLACK ? slack : LEVEL_SLACK;
    if (acquire(level_slack) != slack)
        publish(level_slack, slack);
}

__attribute__((noinline)) void level_settle(int64_t *unsettled)
{
    union heap_level before, after;
    do {
        before.live = acquire(state->level.live);
        before.peak = acquire(state->level.peak);
        after.live = before.live + *unsettled;
        after.peak = *unsettled > 0 && after.live > before.peak ? after.live : before.peak;
    } while (!__sync_bool_compare_and_swap(&state->level.both, before.both, after.both));
    *unsettled = 0;
    choose_slack(after.peak);
}

void level_count_threads(int change)
{
    __atomic_add_fetch(&thread_count, change, __ATOMIC_RELAXED);
    choose_slack(acquire(state->level.peak));
}
