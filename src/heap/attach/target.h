/* A process that is to be attached to, and the copy of the heap library in it. */
#pragma once

#include "heap/attach/loan.h"
#include "profile/mappings.h"
#include "wire/heap_attach.h"

struct target {
    int pid, process_fd;
    int memory_fd;    /* it stays with the address space, so it reads nothing after an exec */
    GArray *mappings; /* as they were last read */
    struct gadgets gadgets;
    uint64_t loader;  /* its ELF header */
    uint64_t library; /* where a copy of ours lies that is linked; or 0 */
    struct heap_attachment attachment;
    bool is_occupied; /* its last answer since a refresh was that a thread is inside it */
};

struct target *target_new(int pid, GError **error);
void target_free(struct target *target);
DEFINE_OWNED(target)

/* Reads its mappings again, and what the library says, if that is there. */
gboolean target_refresh(struct target *target, GError **error);

/* Fills `gadgets` and `loader`. */
gboolean target_find_libc(struct target *target, GError **error);

/* False after an exit or an exec, which make the gadgets stale. It needs them found. */
bool target_has_same_program(const struct target *target);

/* The mapping of the session that the library has; or NULL. */
const struct mapping *target_session(const struct target *target);

/* A descriptor of ours for one of a thread's, whose name in /proc starts with `kind`; or -1. */
int thread_take_descriptor(int tid, int pid, int fd, const char *kind, GError **error);
