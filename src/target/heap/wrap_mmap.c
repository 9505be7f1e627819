/* The calls that take and give back address space. Mappings count in whole pages. */
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target/heap/image.h"
#include "target/heap/ranges.h"
#include "target/heap/reports.h"
#include "target/heap/retreat.h"
#include "target/heap/thread.h"

static uintptr_t end_of(const void *start, size_t size)
{
    size_t page = (size_t)getpagesize();
    return (uintptr_t)start + (size + page - 1) / page * page;
}

/* A range that has moved has an `owner` already, and had `old_size`. */
static void record(void *start, uintptr_t end, const uintptr_t *caller, const uint32_t *owner,
                   size_t old_size)
{
    bool for_allocator = span_holds(next.allocator, caller_address(caller)) ||
                         (current_thread->mode == THREAD_BUSY && !next.is_glibc_malloc);
    /* An allocator may hold its lock, so tracking does not start here. */
    struct thread *thread = thread_enter(caller_address(caller), !for_allocator);
    uint32_t site = owner ? *owner : 0;
    if (thread && !owner && !for_allocator &&
        !(site = stack_site(&thread->stack, caller, HEAP_LEAF_MMAP)))
        state_count_lost();
    if ((site || owner || for_allocator) && image_is_tracked())
        ranges_add((uintptr_t)start, end, site, owner ? old_size : 0);
    if (thread)
        thread_leave(thread);
}

/* Entering makes this wait at the gate. */
static void forget(void *old, uintptr_t end, uint32_t ticket, uintptr_t caller)
{
    struct thread *thread = thread_enter(caller, false);
    if (image_is_tracked())
        ranges_remove((uintptr_t)old, end, ticket);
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
        record(start, end_of(start, size), CALLER_FRAME, NULL, 0);
    return start;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
    image_prepare();
    if (unlikely(!size))
        reports_answer(start);
    uint32_t ticket = ranges_ticket();
    int status = next.munmap(start, size);
    if (status == 0)
        forget(start, end_of(start, size), ticket, (uintptr_t)__builtin_return_address(0));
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
        forget(old, end_of(old, old_size), ticket, caller_address(CALLER_FRAME));
    record(start, end_of(start, size), CALLER_FRAME, known ? &site : NULL, end_of(NULL, old_size));
    return start;
}

/* What a program takes this way lies among the allocator's pages, but is not the allocator's. */
static void move_break(char *from, char *to, uint32_t ticket, const uintptr_t *caller)
{
    if (to > from)
        record(from, (uintptr_t)to, caller, NULL, 0);
    else if (to < from)
        forget(to, (uintptr_t)from, ticket, caller_address(caller));
}

EXPORT void *sbrk(intptr_t change)
{
    image_prepare();
    uint32_t ticket = ranges_ticket();
    char *before = next.sbrk(change);
    if (before != MAP_FAILED)
        move_break(before, before + change, ticket, CALLER_FRAME);
    return before;
}

EXPORT int brk(void *end)
{
    image_prepare();
    uint32_t ticket = ranges_ticket();
    char *before = next.sbrk(0);
    int status = next.brk(end);
    if (status == 0)
        move_break(before, next.sbrk(0), ticket, CALLER_FRAME);
    return status;
}

EXPORT int mlockall(int flags)
{
    image_prepare();
    int status = next.mlockall(flags);
    return status != 0 && retreat_for_locking() ? next.mlockall(flags) : status;
}
