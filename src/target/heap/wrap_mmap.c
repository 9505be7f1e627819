/* mmap, munmap and mremap. Sizes are in whole pages, as the kernel takes them. */
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target/heap/image.h"
#include "target/heap/ranges.h"
#include "target/heap/retreat.h"
#include "target/heap/thread.h"

static uintptr_t end_of(const void *start, size_t size)
{
    size_t page = (size_t)getpagesize();
    return (uintptr_t)start + (size + page - 1) / page * page;
}

/* A range that has moved has an `owner` already. */
static void record(void *start, size_t size, const uintptr_t *caller, const uint32_t *owner)
{
    bool for_allocator = span_holds(next.allocator, caller_address(caller)) ||
                         (current_thread->mode == THREAD_BUSY && !next.is_glibc_malloc);
    struct thread *thread = thread_enter(caller_address(caller), true);
    uint32_t site = owner ? *owner : 0;
    if (thread && !owner && !for_allocator &&
        !(site = stack_site(&thread->stack, caller, HEAP_LEAF_MMAP)))
        state_count_lost();
    if ((site || owner || for_allocator) && image_is_tracked())
        ranges_add((uintptr_t)start, end_of(start, size), site, !owner);
    if (thread)
        thread_leave(thread);
}

/* Entering makes this wait at the gate. */
static void forget(void *old, size_t size, uint32_t ticket, uintptr_t caller)
{
    struct thread *thread = thread_enter(caller, false);
    if (image_is_tracked())
        ranges_remove((uintptr_t)old, end_of(old, size), ticket);
    if (thread)
        thread_leave(thread);
}

EXPORT void *mmap(void *wish, size_t size, int protection, int flags, int fd, off_t offset)
{
    image_prepare();
    void *start = next.mmap(wish, size, protection, flags, fd, offset);
    if (start == MAP_FAILED && retreat_for(size))
        return next.mmap(wish, size, protection, flags, fd, offset);
    if (start != MAP_FAILED)
        record(start, size, CALLER_FRAME, NULL);
    return start;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
    image_prepare();
    uint32_t ticket = ranges_ticket();
    int status = next.munmap(start, size);
    if (status == 0)
        forget(start, size, ticket, (uintptr_t)__builtin_return_address(0));
    return status;
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wish = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    image_prepare();
    uint32_t site, ticket = ranges_ticket();
    bool known = image_is_tracked() && ranges_find_owner((uintptr_t)old, &site);
    void *start = next.mremap(old, old_size, size, flags, wish);
    if (start == MAP_FAILED && retreat_for(size - old_size))
        return next.mremap(old, old_size, size, flags, wish);
    if (start == MAP_FAILED)
        return start;
    if (!(flags & MREMAP_DONTUNMAP))
        forget(old, old_size, ticket, caller_address(CALLER_FRAME));
    record(start, size, CALLER_FRAME, known ? &site : NULL);
    return start;
}
