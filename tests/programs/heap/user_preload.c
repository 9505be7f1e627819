/* Someone else's preloaded library. It wraps malloc, and says when it sees leak.c's block. */
#include <stdio.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    if (size == 4321)
        dprintf(1, "the preloaded malloc ran\n");
    return __libc_malloc(size);
}
