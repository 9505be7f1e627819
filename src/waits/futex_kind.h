/* Tells what a futex is for from the functions that wait on it. */
#pragma once

#include "profile/frames.h"
#include "wire/wait_call.h"

enum futex_kind {
    KIND_FUTEX,
    KIND_MUTEX,
    KIND_CONDITION,
    KIND_RWLOCK,
    KIND_SEMAPHORE,
    KIND_JOIN,
    KIND_BARRIER,
    KIND_ONCE,
};

/* How many frames from the leaf can matter, not counting inlined calls. */
#define FUTEX_KIND_DEPTH 8

/* `stack` has the leaf first. `memo` is a direct hash table, kept for calls with these frames. */
enum futex_kind futex_kind_of(const struct frames *frames, const uint32_t *stack, size_t depth,
                              enum wait_subject subject, GHashTable *memo);

/* Such as "[mutex bank+0x28]", to be freed with g_free. `variable` may be NULL. */
char *futex_label(enum futex_kind kind, const char *variable, uint64_t offset);
