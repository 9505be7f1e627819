/*
 * How proclens talks to a heap library that it has mapped into a running process itself. No loader
 * knows that copy, and nothing refers to it until proclens swaps the pointers to the allocator's
 * functions for pointers to its wrappers. It stays mapped, since such a pointer may have been
 * copied.
 *
 * proclens calls HEAP_ATTACH_ENTRY on a thread that it stopped anywhere, so that code takes no
 * lock. It never returns: it ends with close(ATTACH_DONE, result), where proclens takes the thread
 * back.
 *
 * A thread that a killed proclens had borrowed still carries out its request, perhaps while the
 * next proclens is at work. So each request but ATTACH_LINK has a ticket as its second argument,
 * and is void once the attachment holds another.
 */
#pragma once

#include <stdint.h>

#include "wire/heap_session.h"

#define HEAP_ATTACH_ENTRY "proclens_attach"
#define HEAP_ATTACHMENT "proclens_attachment"
#define ATTACH_DONE (-2)

enum attach_request {
    ATTACH_LINK, /* with the address of the loader's ELF header, and whether the program is young */
    ATTACH_RESET, /* frees all memory of the last attachment. The other threads stand still */
    ATTACH_OPEN,  /* the result is a socket on which to answer as to a hello */
    ATTACH_BEGIN, /* takes that answer */
};

/* Any other result is not negative. */
enum attach_failure {
    ATTACH_UNKNOWN_LIBC = -1,
    ATTACH_STILL_STARTING = -2,
    ATTACH_OWN_ALLOCATOR = -3,
    ATTACH_SANITIZER = -4,
    ATTACH_IN_USE = -5,
    ATTACH_NO_ROOM = -6,
    ATTACH_TAKEN = -7,
};

#define HEAP_MOST_HOOKS 40

struct heap_hook {
    uint64_t function, wrapper;
    /* The function's value in its file's symbol table, from which the loader binds later files. It
     * is 0 for the hook of proclens.h. */
    uint64_t symbol_value, bias;
};

struct heap_attachment {
    uint32_t hook_count; /* 0 until the library is linked */
    struct heap_hook hooks[HEAP_MOST_HOOKS];
    uint64_t ticket;
    /* Both from ATTACH_BEGIN until ATTACH_RESET. */
    uint32_t is_in_use;
    uint64_t session; /* its address */
    /* As HEAP_VARIABLE, for forked children. It is empty if they must not open a socket. */
    char address[HEAP_SECRET_LENGTH + 1 + 108];
};
