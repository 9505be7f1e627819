/* Tells the regions of glibc's malloc, jemalloc, tcmalloc and Go by their shape. */
#pragma once

#include "snapshot/claims.h"

/* The `owner` of each claim. */
enum allocator_region {
    REGION_BREAK, /* [heap] */
    REGION_ARENA, /* of glibc's threads */
    REGION_OTHER, /* what a tracked process has only if it inherited it, or is not malloc's */
};

enum allocator {
    ALLOCATOR_UNKNOWN,
    ALLOCATOR_GLIBC,
    ALLOCATOR_JEMALLOC,
    ALLOCATOR_TCMALLOC,
};

struct allocators {
    enum allocator of_malloc;
    bool has_glibc, has_go;
};

/* It reads the executable, so once for each image will do. */
struct allocators allocators_identify(int process_fd, const GArray *mappings);

/*
 * Claims by rising address. With `guess`, also the regions that tracking would tell for sure: those
 * of jemalloc, and glibc's large blocks, which only a look at the memory itself shows.
 */
GArray *allocators_find_regions(struct allocators allocators, int process_fd,
                                const GArray *mappings, const GArray *resident, bool guess);
