/* Large arrays. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * For an array that is about to be filled, and returns it. Taking a fault for each small page costs
 * more than the filling does. The advice covers the pages at both ends too, so that an array with a
 * mapping of its own stays one mapping, which realloc can move.
 */
static inline void *memory_on_huge_pages(void *array, size_t size)
{
    enum {
        LEAST_SIZE = 4 << 20
    };
    size_t offset = (uintptr_t)array % (size_t)getpagesize();
    if (array && size >= LEAST_SIZE)
        madvise((char *)array - offset, size + offset + sizeof(size_t), MADV_HUGEPAGE);
    return array;
}
