/* The library's side of the gate and the journal in wire/heap_state.h. */
#pragma once

#include "target/heap/memory.h"

/* The addresses that one thread has put into the current journal. */
struct journal_filter {
    uint32_t round;
    uint32_t calls; /* for gate_wait */
    uintptr_t addresses[256];
};

/* Waits, with `busy` cleared, while the gate is closed. False if tracking has stopped for good. */
bool gate_wait(uint32_t *busy, uint32_t *calls);

/* Returns whether no copy of a leak scan is left. */
bool gate_reap_copy(void);

void journal_add(struct journal_filter *filter, uintptr_t address);

/* Comes before any change to the block at an address. */
HOT void journal_note(struct journal_filter *filter, uintptr_t address)
{
    if (unlikely(acquire(state->gate)))
        journal_add(filter, address);
}
