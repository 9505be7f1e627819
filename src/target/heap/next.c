#include "target/heap/next.h"

#include <gnu/libc-version.h>

#include "target/common/exports.h"

#pragma weak gnu_get_libc_version
#pragma weak _r_debug

#define NAME(function) #function,

INHERITED struct next next;

static struct span span_around(uintptr_t address)
{
    struct object object;
    return object_find(address, &object) ? object.span : (struct span){0};
}

void next_find(void)
{
    static const char *const names[] = {NEXT_FUNCTIONS(NAME)};
    object_find((uintptr_t)next_find, &next.ours);
    exports_find_next(&next.ours, names, (void **)&next, sizeof names / sizeof *names);
    struct span allocator = span_around((uintptr_t)next.malloc);
    next.is_glibc_malloc = span_holds(allocator, (uintptr_t)gnu_get_libc_version);
    if (!next.is_glibc_malloc)
        next.allocator = allocator;
    if (gnu_get_libc_version && &_r_debug)
        next.loader = span_around(_r_debug.r_brk);
    next.found = true;
}
