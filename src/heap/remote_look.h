/* The workstation's end of wire/heap_look.h: a copy of a tracked heap on another machine. */
#pragma once

#include "heap/state_copy.h"
#include "probe/block_walk.h"
#include "profile/mappings.h"
#include "wire/heap_look.h"

struct remote_look {
    struct state_copy *copy;
    struct heap_look asked;
    GByteArray *blocks; /* as they came, until they are walked */
};

/* Copies the stacks of the state that is mapped there. NULL, with errno as from state_search. */
struct remote_look *remote_look_new(int process_fd, const struct mapping *state);
void remote_look_free(struct remote_look *look);
DEFINE_OWNED(remote_look)

/*
 * Copies the heap, in one request. Gives a descriptor of the process that has the `readings` of the
 * same moment, of which READ_STAT is one; or -1, with errno.
 */
int remote_look_take(struct remote_look *look, int process_fd, bool pause, uint64_t resident,
                     const char *const *readings);

/* Once after each of those. Returns false if the blocks are malformed. */
bool remote_look_walk(struct remote_look *look, block_visitor *visit, void *context);
