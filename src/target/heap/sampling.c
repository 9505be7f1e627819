#include "target/heap/sampling.h"

#include "target/heap/account.h"

/* The allocator's own operator new may call malloc, and its wrapper counts the block afterwards. */
static bool is_inside_new(const struct thread *thread, uintptr_t caller)
{
    return thread->new_rounding && next.allocator.size &&
           (span_holds(next.allocator, caller) || span_holds(next.ours.span, caller));
}

static void record(struct thread *thread, void *pointer, size_t size, const uintptr_t *caller)
{
    /* One that was freed in a way that we do not see. */
    thread->last_block = 0;
    sampling_free(thread, pointer);
    uint32_t first = stack_site(&thread->stack, caller, HEAP_LEAF_MALLOC);
    struct heap_site *site = first ? site_own(&thread->copies, first) : NULL;
    struct weight weight = dice_weigh(&thread->dice, sample_rate, size);
    if (!site || !samples_put((struct heap_sample){(uintptr_t)pointer, size, weight.bytes,
                                                   weight.count, first})) {
        state_count_lost();
        return;
    }
    account_add(thread, site, size, weight.bytes, weight.count);
    thread->last_block = (uintptr_t)pointer;
    thread->last_gap = thread->dice.gap;
    level_raise(&thread->unsettled, weight.bytes);
}

__attribute__((noinline)) void sampling_allocate(struct thread *thread, void *pointer, size_t size,
                                                 const uintptr_t *caller)
{
    /* A block of 0 bytes has the chance of one byte. */
    if ((size ?: 1) <= thread->dice.gap) {
        thread->dice.gap -= size ?: 1;
        return;
    }
    dice_draw_gap(&thread->dice, sample_rate);
    if (pointer && !is_inside_new(thread, caller_address(caller)))
        record(thread, pointer, size, caller);
}

void sampling_release(struct thread *thread, const struct heap_sample *sample)
{
    struct heap_site *site = site_own(&thread->copies, sample->site);
    level_lower(&thread->unsettled, sample->bytes);
    if (!site) {
        state_count_lost();
        return;
    }
    site_change(site, -sample->bytes, -(int64_t)sample->count);
    /* Every allocation since would have shortened the gap. */
    if (sample->address == thread->last_block && thread->dice.gap == thread->last_gap)
        site->temporary += sample->count;
}

__attribute__((noinline)) void sampling_free(struct thread *thread, const void *pointer)
{
    struct heap_sample sample;
    if (!filter_passes(pointer) && samples_take(pointer, &sample))
        sampling_release(thread, &sample);
}
