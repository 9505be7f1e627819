/* The memory file of a heap state, as its recorder makes and maps it. */
#pragma once

#include <stddef.h>

#include "base/complaint.h"
#include "wire/heap_state.h"

#define HEAP_SMALLEST_CAPACITY ((uint64_t)4 << 20)

/* The largest state that RLIMIT_FSIZE allows; 0, with a complaint, if that is of no use. */
uint64_t heap_state_capacity(struct complaint *complaint);

/* A state for a new image; -1, with errno, on failure. */
int heap_state_file_new(uint64_t capacity, uint64_t sample_bytes);

/* The state up to its table of segments; NULL, with errno, on failure. */
struct heap_state *heap_head_map(int state_fd);
void heap_head_unmap(struct heap_state *head);
