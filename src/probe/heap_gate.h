/*
 * The reader's side of the gate in wire/heap_state.h. It needs no ptrace and sends no signal, so no
 * system call of the program is interrupted, and only threads that allocate ever wait.
 */
#pragma once

#include <stdbool.h>

#include "wire/heap_state.h"

struct heap_gate {
    int state_fd;
    struct heap_state *head; /* mapped, up to the table of segments */
    bool locked;             /* against other readers */
    bool held;               /* false once the program has run on without our leave */
    uint32_t taken;
    bool seen[HEAP_JOURNAL_ENTRIES]; /* of the entries from `taken` on */
};

/* Holds allocator calls at the gate, and waits for those in progress. Waits for other readers too.
 */
void heap_gate_close(struct heap_gate *gate, int state_fd, struct heap_state *head);

/* Shows the program that we are alive. To be called well within HEAP_GATE_PATIENCE_MS. */
void heap_gate_beat(struct heap_gate *gate);

/* Lets the program go on, noting in the journal what it changes. */
void heap_gate_start_journal(struct heap_gate *gate);

/*
 * Hands over the new entries; those about one address come oldest first. Without `make_room` the
 * journal fills up, and the program waits.
 */
void heap_gate_drain(struct heap_gate *gate, bool make_room,
                     void (*take)(void *context, const struct heap_journal_entry *entry),
                     void *context);

/* Tells the program that addresses below this one need no more entries. */
void heap_gate_advance(struct heap_gate *gate, uint64_t address);

/* Returns whether the gate and the journal held all the time. */
bool heap_gate_open(struct heap_gate *gate);
