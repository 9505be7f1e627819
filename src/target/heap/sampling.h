/*
 * What an allocation and a free do with --sample. Most end at sampling_skips or filter_passes. The
 * rest enter the wrapper as in exact mode, and come here in place of the table of blocks.
 */
#pragma once

#include "target/heap/samples.h"
#include "target/heap/thread.h"

/*
 * Counts an allocation that is not chosen, and says so. If it is false, nothing is counted yet.
 * The allocator's function must not call another of our wrappers, or the block gets two chances.
 */
HOT bool sampling_skips(size_t size)
{
    struct dice *dice = &thread_at_a_glance()->dice;
    uint64_t gap = dice->gap;
    if (size - 1 >= gap)
        return false;
    dice->gap = gap - size;
    return true;
}

/* As account_exactly. */
void sampling_allocate(struct thread *thread, void *pointer, size_t size, const uintptr_t *caller);
/* For a block that is out of the samples. */
void sampling_release(struct thread *thread, const struct heap_sample *sample);
void sampling_free(struct thread *thread, const void *pointer);
