/* For each return address that was met: its unwind rule, and its location in the state. */
#pragma once

#include "target/heap/system.h"
#include "unwind/rule.h"
#include "wire/heap_state.h"

#define FARTHEST_SAVED_FP 128

struct location {
    uintptr_t pc; /* one past the address that it describes; written last */
    uint32_t index;
    /* The usual rule, worked out: a saved FP is near the return address, which on x86-64 is just
       below the CFA. */
    int32_t return_offset; /* from SP or FP */
    int16_t fp_offset;     /* from the return address; 0 if FP is not saved */
    bool is_usual, uses_fp;
    struct unwind_rule rule;
};

/* Open addressing. Readers take no lock, so a table that is outgrown stays where it is. */
struct location_table {
    size_t mask, count;
    _Alignas(32) struct location entries[];
};

extern struct location_table *locations;
/* Rises when code is unloaded or replaced: what was remembered about addresses before is void. */
extern uint32_t locations_generation;

bool locations_start(void);

/* Adds to the state alone, and returns the index or 0. The caller holds the lock. */
uint32_t location_enter(struct heap_location location);

const struct location *location_add(uintptr_t pc);

HOT const struct location *location_known(uintptr_t pc)
{
    const struct location_table *table = acquire(locations);
    for (size_t i = scramble(pc);; i++) {
        const struct location *entry = &table->entries[i & table->mask];
        uintptr_t found = acquire(entry->pc);
        if (likely(found == pc))
            return entry;
        if (!found)
            return NULL;
    }
}

/* NULL if there is no room for a new one. */
HOT const struct location *location_find(uintptr_t pc)
{
    return location_known(pc) ?: location_add(pc);
}

/* The rule for where the function at `pc` saved some other register than the frame pointer. */
struct unwind_rule location_rule_for(uintptr_t pc, unsigned saved);

/* For an address that a guess gave: its location if a call comes before it, and else NULL. */
const struct location *location_after_call(uintptr_t pc);

HOT bool location_is_generated(const struct location *location)
{
    return location->rule.kind >= UNWIND_GUESSED;
}

/* The state's `replacements`, when locations_notice_replacing last acted on it. */
extern uint32_t locations_replacements;
void locations_notice_replacing(void);

/* To be told of each block that the loader frees. */
void locations_notice_unloading(const void *block);
