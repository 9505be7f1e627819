/* Scope cleanup for our `struct thing` types, which have no typedef for g_autoptr to use. */
#pragma once

#include <glib.h>

/* Follows the declaration of `void thing_free(struct thing *)`. */
#define DEFINE_OWNED(thing)                                                                        \
    static inline void thing##_release(struct thing **pointer)                                     \
    {                                                                                              \
        if (*pointer)                                                                              \
            thing##_free(*pointer);                                                                \
    }

/* `OWNED(thing) name = ...` declares a pointer that is freed when it goes out of scope. */
#define OWNED(thing) __attribute__((cleanup(thing##_release))) struct thing *

/* `CLEARED(thing) name` declares a struct that goes to `thing_clear` at the end of its scope. */
#define CLEARED(thing) __attribute__((cleanup(thing##_clear))) struct thing
