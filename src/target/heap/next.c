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

static void find_functions(void)
{
    static const char *const names[] = {NEXT_FUNCTIONS(NAME)};
    exports_find_next(&next.ours, names, (void **)&next, sizeof names / sizeof *names);
}

static void note_providers(struct span allocator, struct span loader)
{
    next.is_glibc_malloc = span_holds(allocator, (uintptr_t)gnu_get_libc_version);
    if (!next.is_glibc_malloc)
        next.allocator = allocator;
    if (gnu_get_libc_version)
        next.loader = loader;
    next.found = true;
}

void next_find(void)
{
    object_find((uintptr_t)next_find, &next.ours);
    find_functions();
    note_providers(span_around((uintptr_t)next.malloc),
                   &_r_debug ? span_around(_r_debug.r_brk) : (struct span){0});
}

void next_find_attached(const struct object *loader)
{
    struct exports allocator;
    next.ours = object_of_ours();
    find_functions();
    exports_search_scope("malloc", &allocator);
    note_providers(object_at((const void *)allocator.bias).span, loader->span);
}
