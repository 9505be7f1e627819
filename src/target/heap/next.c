#include "target/heap/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>

#pragma weak gnu_get_libc_version
#pragma weak _r_debug

static void *no_malloc(size_t size)
{
    (void)size;
    return NULL;
}

static void no_free(void *block)
{
    (void)block;
}

static void *no_calloc(size_t count, size_t size)
{
    return no_malloc(count * size);
}

static void *no_realloc(void *block, size_t size)
{
    (void)block;
    return no_malloc(size);
}

struct next next = {
    .malloc = no_malloc, .free = no_free, .calloc = no_calloc, .realloc = no_realloc};

void *next_look_up(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        dlerror();
    return function;
}

static struct span span_around(uintptr_t address)
{
    struct object object;
    return object_find(address, &object) ? object.span : (struct span){0};
}

#define LOOK_UP(function) .function = next_look_up(#function),

void next_find(void (*also)(const struct next *))
{
    int saved_errno = errno;
    struct next found = {NEXT_FUNCTIONS(LOOK_UP).found = true};
    object_find((uintptr_t)next_find, &found.ours);
    struct span allocator = span_around((uintptr_t)found.malloc);
    found.is_glibc_malloc = span_holds(allocator, (uintptr_t)gnu_get_libc_version);
    if (!found.is_glibc_malloc)
        found.allocator = allocator;
    if (gnu_get_libc_version && &_r_debug)
        found.loader = span_around(_r_debug.r_brk);
    also(&found);
    next = found;
    errno = saved_errno;
}
