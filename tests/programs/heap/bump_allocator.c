/* An allocator to link into a program, where it takes precedence over any preloaded library. */
#include <stddef.h>
#include <string.h>

static _Alignas(16) char arena[16 << 20];
static size_t used;

void *calloc(size_t count, size_t size)
{
    size_t start = used;
    used += (count * size + 16) / 16 * 16;
    return used <= sizeof arena ? arena + start : NULL;
}

void *malloc(size_t size)
{
    return calloc(1, size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return old && block ? memmove(block, old, size) : block;
}

void free(void *block)
{
    (void)block;
}
