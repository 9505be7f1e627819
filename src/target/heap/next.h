/* The functions that our wrappers stand in front of, and who provides them. */
#pragma once

#include <malloc.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target/common/objects.h"
#include "target/heap/system.h"

/* clang-format off */
#define MEMORY_FUNCTIONS(X) \
    X(malloc) X(free) X(calloc) X(realloc) X(memalign) X(aligned_alloc) X(posix_memalign) \
    X(valloc) X(pvalloc) X(mmap) X(munmap) X(mremap) X(sbrk) X(brk) X(mlockall)
#define NEXT_FUNCTIONS(X) \
    MEMORY_FUNCTIONS(X) X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) \
    X(popen) X(_exit) X(malloc_usable_size)
/* clang-format on */

#define NEXT_FIELD(function) __typeof__(function) *(function);

/* The functions come first, so that they can be filled as an array. */
extern struct next {
    NEXT_FUNCTIONS(NEXT_FIELD)
    bool found;
    bool is_glibc_malloc;
    struct object ours;
    struct span allocator; /* empty for glibc's, which never calls a wrapper */
    struct span loader;    /* empty for musl's, which never unloads */
} next;

/* Fills `next`, at the first call of any wrapper. The program has one thread then. */
void next_find(void);
/* The same in an attached library, from `exports_scope`, and with no lock. */
void next_find_attached(const struct object *loader);
