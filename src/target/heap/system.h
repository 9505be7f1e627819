/*
 * target/heap is the library that is preloaded into the program. It runs inside malloc, on any
 * stack and perhaps in a signal handler. So it never allocates from the program's heap, has no
 * cancellation points, keeps errno, and takes its one lock only with signals blocked.
 *
 * The kernel wipes its .bss in a forked child. So every static that starts as zero belongs to one
 * image, and a child starts empty, with the lock free, however it was forked.
 */
#pragma once

#include "target/heap/processor.h"

/* For a static that a forked child keeps. */
#define INHERITED __attribute__((section(".data")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Stores `value` in a place that holds 0. Returns what the place holds afterwards. */
HOT uint32_t claim(uint32_t *place, uint32_t value)
{
    uint32_t found = __sync_val_compare_and_swap(place, 0, value);
    return found ? found : value;
}

HOT uint32_t scramble(uint64_t value)
{
    return (uint32_t)(value * 0x9e3779b97f4a7c15ULL >> 32);
}

/* The lock may be taken again by its holder. It restores errno when it is let go. */
int lock_take(void);
void lock_release(const int *saved_errno);
/* Holds the lock to the end of the scope. */
#define LOCKED __attribute__((cleanup(lock_release), unused)) const int saved_errno = lock_take()

/* Whether any thread holds it or waits for it. */
bool lock_is_wanted(void);

/* Makes the promise about .bss true. */
bool system_wipe_on_fork(void);
/* Does now what a fork would. */
void system_wipe(void);

/* Whether a word can be read without a fault. It asks the kernel. */
bool system_can_read(uintptr_t address);

/* A variable of the environment, also before libc has set `environ`. */
const char *system_variable(const char *name);
