#include "target/heap/account.h"

static RARE size_t size_asked_of_new(struct thread *thread, size_t size)
{
    if (size - thread->new_size <= thread->new_rounding)
        size = thread->new_size;
    thread->new_rounding = 0;
    return size;
}

static RARE void release_unseen(struct thread *thread, struct block block)
{
    account_release(thread, UINTPTR_MAX, block);
}

__attribute__((noinline, flatten)) void account_exactly(struct thread *thread, void *pointer,
                                                        size_t size, const uintptr_t *caller)
{
    if (unlikely(thread->new_rounding))
        size = size_asked_of_new(thread, size);
    if (unlikely(!pointer))
        return;
    struct heap_page *page = page_of((uintptr_t)pointer, true);
    blocks_expect(page, (uintptr_t)pointer, size);
    uint32_t first = stack_site(&thread->stack, caller, HEAP_LEAF_MALLOC);
    struct heap_site *site = likely(first) ? site_own(&thread->copies, first) : NULL;
    struct block block = {first, size};
    journal_note(&thread->journal, (uintptr_t)pointer);
    if (unlikely(!site || !blocks_put(&thread->supply, page, (uintptr_t)pointer, &block))) {
        state_count_lost();
        return;
    }
    if (unlikely(block.site))
        release_unseen(thread, block);
    account_add(thread, site, size, (int64_t)size, 1);
    thread->last_block = (uintptr_t)pointer;
    thread->last_site = first;
    level_raise(&thread->unsettled, (int64_t)size);
}
