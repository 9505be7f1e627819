/*
 * The heap's live bytes and their peak. Each thread keeps its changes to itself until they reach
 * LEVEL_DRIFT or make a peak, so the shared line is mostly only read. With several threads the
 * moment taken for the peak is then at most 2 * LEVEL_DRIFT + LEVEL_SLACK a thread below the true
 * one.
 *
 * A site is charged before the level rises, and relieved after it falls. So a large block that is
 * freed just as another thread makes a peak is never counted in the peak's height and not its
 * sites.
 */
#pragma once

#include "target/heap/memory.h"

#define LEVEL_DRIFT ((int64_t)24 << 10)
#define LEVEL_SLACK ((int64_t)16 << 10)

/* By how much the peak must be passed to count. Without it, growing threads fight for the line. */
extern int64_t level_slack;

/* Adds a thread's changes to the shared level. */
void level_settle(int64_t *unsettled);
void level_count_threads(int change);

HOT void level_raise(int64_t *unsettled, int64_t bytes)
{
    int64_t mine = *unsettled += bytes;
    if (mine > LEVEL_DRIFT ||
        acquire(state->level.live) + mine > acquire(state->level.peak) + acquire(level_slack))
        level_settle(unsettled);
}

HOT void level_lower(int64_t *unsettled, int64_t bytes)
{
    if (unlikely((*unsettled -= bytes) < -LEVEL_DRIFT))
        level_settle(unsettled);
}
