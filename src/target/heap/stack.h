/*
 * Finds the site of the current call stack.
 *
 * A thread remembers its last stack, with each frame's node and evidence. A walk stops at the first
 * frame that it recognises, which mostly leaves a few to unwind. Nothing on the stack is changed.
 */
#pragma once

#include "target/heap/habits.h"
#include "wire/heap_state.h"

struct stack_memory {
    uint32_t depth, capacity;
    uint32_t generation;
    uint32_t least_kept; /* a match must be at least this deep; above 0 only for a cut stack */
    struct known_frame *frames;  /* outermost first, after one that stands for the root */
    struct evidence_slot *slots; /* in the same order */
    struct step *steps;          /* of the walk in progress, innermost first */
    struct habits *habits;
    uint32_t last_site, walks;
    struct readable readable;
};

bool stack_memory_start(struct stack_memory *memory);

/* `frame` is a CALLER_FRAME. Returns 0 if there is no room. */
uint32_t stack_site(struct stack_memory *memory, const uintptr_t *frame, enum heap_leaf leaf);
