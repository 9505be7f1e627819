/* target/common is what both preloaded libraries use. Here: how their code and data are marked. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define RARE __attribute__((noinline, cold))
#define HOT static inline __attribute__((always_inline))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define acquire(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define publish(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* Not NULL under the runtimes of ASan, LSan, TSan and MSan, which replace much of libc. */
extern void sanitizer_runtime(void) __asm__("__sanitizer_get_allocated_size") __attribute__((weak));
