/* An allocator that is linked into the program, and holds its lock while it calls mmap. It first
 * does so before any constructor has run. */
#include <sys/mman.h>

#include "case.h"

static int locked;

void *malloc(size_t size)
{
    CHECK(!locked++);
    size_t *block =
        mmap(NULL, size + 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *block = size;
    locked--;
    return block + 2;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return KEEP(((void *(*volatile)(size_t))malloc)(count * size));
}

void *realloc(void *old, size_t size)
{
    size_t old_size = old ? ((size_t *)old)[-2] : 0;
    return memcpy(malloc(size), old, old_size < size ? old_size : size);
}

static void allocate_early(void)
{
    KEEP(malloc(1));
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = allocate_early;
