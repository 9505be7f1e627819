/* The malloc family. Each call goes on to the next library that defines it. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "target/heap/account.h"
#include "target/heap/image.h"
#include "target/heap/retreat.h"

/* Evaluates `call`, which yields a new block of `size` bytes or NULL, and records that. */
#define ALLOCATE(call, size) ALLOCATE_WITH(account_allocation, call, size)
#define ALLOCATE_WITH(account, call, size)                                                         \
    ({                                                                                             \
        struct thread *thread = thread_enter(caller_address(CALLER_FRAME), true);                  \
        void *fresh = (call);                                                                      \
        if (likely(thread)) {                                                                      \
            account(thread, fresh, size, CALLER_FRAME);                                            \
            thread_leave(thread);                                                                  \
        }                                                                                          \
        unlikely(!fresh) && retreat_for(size) ? (call) : fresh;                                    \
    })

/*
 * A wrapper that sampling can skip needs no frame, and jumps to one of these for the rest. The
 * busiest have a copy for a plain image, which wins back what the choice costs.
 */
#define JUMPED_TO static __attribute__((noinline))

HOT void assume_preloaded(void)
{
    if (attached_recorder)
        __builtin_unreachable();
}

JUMPED_TO void *record_malloc(size_t size)
{
    return ALLOCATE(next.malloc(size), size);
}

JUMPED_TO void *record_plain_malloc(size_t size)
{
    assume_preloaded();
    return ALLOCATE_WITH(account_exactly, next.malloc(size), size);
}

EXPORT void *malloc(size_t size)
{
    if (unlikely(image_is_plain))
        return record_plain_malloc(size);
    return likely(sampling_skips(size)) ? next.malloc(size) : record_malloc(size);
}

JUMPED_TO void *record_calloc(size_t count, size_t size)
{
    return ALLOCATE(next.calloc(count, size), count * size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    /* musl's calloc calls malloc. */
    if (sample_rate && next.is_glibc_malloc && sampling_skips(count * size))
        return next.calloc(count, size);
    return record_calloc(count, size);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return ALLOCATE(next.memalign(alignment, size), size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return ALLOCATE(next.aligned_alloc(alignment, size), size);
}

EXPORT void *valloc(size_t size)
{
    return ALLOCATE(next.valloc(size), size);
}

EXPORT void *pvalloc(size_t size)
{
    return ALLOCATE(next.pvalloc(size), size);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    int status;
    ALLOCATE((status = next.posix_memalign(result, alignment, size)) ? NULL : *result, size);
    return status;
}

HOT void release(void *pointer)
{
    if (!pointer)
        return;
    /* An old block misses the cache twice, for our slot and for its header. These can overlap. */
    __builtin_prefetch((char *)pointer - 1, 1);
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (unlikely(span_holds(next.loader, caller)))
        locations_notice_unloading(pointer);
    struct thread *thread = thread_enter(caller, false);
    if (likely(thread)) {
        account_free(thread, pointer);
        thread_leave(thread);
    }
    next.free(pointer);
}

JUMPED_TO void record_free(void *pointer)
{
    release(pointer);
}

JUMPED_TO void record_plain_free(void *pointer)
{
    assume_preloaded();
    release(pointer);
}

EXPORT void free(void *pointer)
{
    if (unlikely(image_is_plain))
        record_plain_free(pointer);
    else if (likely(filter_passes(pointer)))
        next.free(pointer);
    else
        record_free(pointer);
}

HOT void *retry_realloc(void *old, size_t size, void *fresh)
{
    return unlikely(!fresh) && size && retreat_for(size) ? next.realloc(old, size) : fresh;
}

static __attribute__((noinline)) void *reallocate_sampled(struct thread *thread, void *old,
                                                          size_t size)
{
    struct heap_sample sample;
    bool known = old && samples_take(old, &sample);
    void *fresh = next.realloc(old, size);
    if (known && (fresh || !size))
        sampling_release(thread, &sample);
    else if (known)
        samples_put(sample);
    return fresh;
}

HOT void *reallocate(void *old, size_t size, const uintptr_t *caller)
{
    struct thread *thread = thread_enter(caller_address(caller), true);
    if (unlikely(!thread))
        return retry_realloc(old, size, next.realloc(old, size));
    struct block block;
    bool known = old && account_take(thread, old, &block);
    void *fresh =
        !known && sample_rate ? reallocate_sampled(thread, old, size) : next.realloc(old, size);
    /* NULL means that the block is freed if the size is 0, and else that it stays. */
    if (known && (fresh || !size))
        account_release(thread, (uintptr_t)old, block);
    else if (known)
        blocks_put_back(&thread->supply, (uintptr_t)old, block);
    account_allocation(thread, fresh, size, caller);
    thread_leave(thread);
    return retry_realloc(old, size, fresh);
}

JUMPED_TO void *record_realloc(void *old, size_t size)
{
    return reallocate(old, size, CALLER_FRAME);
}

EXPORT void *realloc(void *old, size_t size)
{
    if (filter_passes(old) && next.is_glibc_malloc && sampling_skips(size))
        return next.realloc(old, size);
    return record_realloc(old, size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size)) {
        errno = ENOMEM;
        return NULL;
    }
    return reallocate(old, size, CALLER_FRAME);
}
