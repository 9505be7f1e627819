/*
 * Tells `proclens heap` of the blocks in a program's own pools, and marks moments.
 * Copy this file into the program; there is nothing to link. It is C89 and C++.
 *
 * Without proclens, the first call makes one munmap that fails, and each later one is a load and a
 * branch. With PROCLENS_DISABLE defined, or anywhere but Linux on x86-64 or arm64, the calls
 * are empty.
 *
 * Copyright (c) 2027 The proclens authors
 * SPDX-License-Identifier: MIT
 */
#ifndef PROCLENS_H
#define PROCLENS_H

#include <stddef.h>

/* These are fixed, since programs are built with them. */
#define PROCLENS_UNASKED 0x8a3c5e71d94aUL
#define PROCLENS_ABSENT 0x8a3c5e71d94bUL
#define PROCLENS_ALLOCATE 1
#define PROCLENS_FREE_RANGE 2
#define PROCLENS_MARK 3

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__)) && defined(__LP64__) &&    \
    defined(__GNUC__) && !defined(PROCLENS_DISABLE)

#include <errno.h>
#include <sys/mman.h>

#define PROCLENS_FUNCTION static __inline__ __attribute__((__always_inline__, __unused__))

/*
 * One for each executable or library. proclens puts a function's address here: when it sees the
 * munmap below, or when it attaches and finds PROCLENS_ABSENT. It puts that back when it detaches.
 */
extern unsigned long proclens_hook __attribute__((__weak__, __visibility__("hidden")));
unsigned long proclens_hook = PROCLENS_UNASKED; /* NOLINT(misc-definitions-in-headers) */

static __attribute__((__noinline__, __cold__, __unused__)) unsigned long proclens_ask(void)
{
    int saved_errno = errno;
    munmap(&proclens_hook, 0);
    __sync_bool_compare_and_swap(&proclens_hook, PROCLENS_UNASKED, PROCLENS_ABSENT);
    errno = saved_errno;
    return __atomic_load_n(&proclens_hook, __ATOMIC_ACQUIRE);
}

PROCLENS_FUNCTION void proclens_tell(int what, const void *pool, const char *name,
                                     const void *start, size_t size)
{
    union {
        unsigned long word;
        void (*function)(int, const void *, const char *, const void *, size_t);
    } hook;
    hook.word = __atomic_load_n(&proclens_hook, __ATOMIC_ACQUIRE);
    if (__builtin_expect(hook.word == PROCLENS_ABSENT, 1))
        return;
    if (hook.word == PROCLENS_UNASKED && (hook.word = proclens_ask()) == PROCLENS_ABSENT)
        return;
    hook.function(what, pool, name, start, size);
    __asm__ __volatile__(""); /* a tail call would take the caller out of the stack */
}

#else

#ifdef __GNUC__
#define PROCLENS_FUNCTION static __inline__ __attribute__((__unused__))
#else
#define PROCLENS_FUNCTION static
#endif
#define proclens_tell(what, pool, name, start, size)                                               \
    ((void)(pool), (void)(name), (void)(start), (void)(size))

#endif

/* `pool` is any address that tells the pool from others. Pools of one `name` are shown together. */
PROCLENS_FUNCTION void proclens_pool_allocate(const void *pool, const char *name, const void *block,
                                              size_t size)
{
    proclens_tell(PROCLENS_ALLOCATE, pool, name, block, size);
}

/* Frees the pool's blocks that start in the range. Call it before the memory is given out again. */
PROCLENS_FUNCTION void proclens_pool_free_range(const void *pool, const void *start, size_t size)
{
    proclens_tell(PROCLENS_FREE_RANGE, pool, "", start, size);
}

PROCLENS_FUNCTION void proclens_pool_free(const void *pool, const void *block)
{
    proclens_pool_free_range(pool, block, 1);
}

PROCLENS_FUNCTION void proclens_pool_free_all(const void *pool)
{
    proclens_pool_free_range(pool, NULL, ~0UL);
}

/* Keeps what is live now, in the heap and the pools, as a snapshot of the recording. */
PROCLENS_FUNCTION void proclens_mark(const char *name)
{
    proclens_tell(PROCLENS_MARK, NULL, name, NULL, 0);
}

#endif
