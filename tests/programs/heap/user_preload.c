/* Someone else's preloaded library. It wraps malloc, and says when it sees leak.c's block. */
#include <dlfcn.h>
#include <stdio.h>

void *malloc(size_t size)
{
    static void *(*next_malloc)(size_t);
    if (!next_malloc)
        next_malloc = dlsym(RTLD_NEXT, "malloc");
    if (size == 4321)
        dprintf(1, "the preloaded malloc ran\n");
    return next_malloc(size);
}
