/*
 * A heap state of another machine, rebuilt here from the runs of wire/heap_copy.h. Its file reads
 * as any state does, also while another thread adds to it. It has no slots of blocks.
 */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "wire/heap_copy.h"

#define STATE_COPY_LARGEST ((uint64_t)4 << 30)

struct state_copy;

/* NULL, with errno, on failure. */
struct state_copy *state_copy_new(void);
void state_copy_free(struct state_copy *copy);
DEFINE_OWNED(state_copy)

/* A new descriptor of the file, which outlasts the copy; or -1. */
int state_copy_open(const struct state_copy *copy);

/* Takes the next bytes, cut anywhere. False for nonsense, or if there is no room for them. */
bool state_copy_add(struct state_copy *copy, struct cursor bytes);

/* The bytes of its tables. */
uint64_t state_copy_size(const struct state_copy *copy);
