/* What an allocation and a free do to the state. */
#pragma once

#include "target/heap/level.h"
#include "target/heap/sampling.h"

/* A block of `size` counts as so many bytes and blocks. */
HOT void account_add(struct thread *thread, struct heap_site *site, size_t size, int64_t bytes,
                     int64_t count)
{
    unsigned size_class = 61 - __builtin_clzl((size - (size != 0)) | 7);
    site_change(site, bytes, count);
    site->allocated += bytes;
    site->allocations += count;
    thread->shared->sizes[size_class].allocations += count;
    thread->shared->sizes[size_class].allocated += bytes;
}

HOT bool account_take(struct thread *thread, void *pointer, struct block *block)
{
    journal_note(&thread->journal, (uintptr_t)pointer);
    return blocks_look_up((uintptr_t)pointer, block, true);
}

/* `block` is already out of the table of blocks. */
HOT void account_release(struct thread *thread, uintptr_t address, struct block block)
{
    struct heap_site *site = site_own(&thread->copies, block.site);
    level_lower(&thread->unsettled, (int64_t)block.size);
    if (unlikely(!site)) {
        state_count_lost();
        return;
    }
    site_change(site, -(int64_t)block.size, -1);
    bool temporary = (address == thread->last_block) & (block.site == thread->last_site);
    site->temporary += temporary;
    thread->last_block = temporary ? 0 : thread->last_block;
}

/* Comes before the real free, after which another thread may get the same address. */
HOT void account_free(struct thread *thread, void *pointer)
{
    struct block block;
    if (account_take(thread, pointer, &block))
        account_release(thread, (uintptr_t)pointer, block);
    else if (sample_rate)
        sampling_free(thread, pointer);
}

/* `caller` is a CALLER_FRAME. Does nothing for NULL. */
void account_exactly(struct thread *thread, void *pointer, size_t size, const uintptr_t *caller);

HOT void account_allocation(struct thread *thread, void *pointer, size_t size,
                            const uintptr_t *caller)
{
    if (unlikely(sample_rate))
        sampling_allocate(thread, pointer, size, caller);
    else
        account_exactly(thread, pointer, size, caller);
}
