/* One step of a stack walk: from a frame to its caller's. No rule, however wrong, makes it fault.
 */
#pragma once

#include "target/heap/locations.h"

/* A frame's registers. `pc` is one past the address whose rule applies, as a return address is. */
struct registers {
    uintptr_t pc, sp, fp;
};

/* A frame, and the stack slots from which its caller's registers were read. */
struct step {
    struct registers at;
    const uintptr_t *pc_slot, *fp_slot, *sp_slot; /* each may be NULL */
    uint32_t location;
    bool uses_fp;
};

/* The pages that one thread has found readable. */
struct readable {
    uintptr_t start, size; /* a run of them, less a word's tail */
    uintptr_t pages[128];
};

bool readable_ask(struct readable *readable, uintptr_t address);

HOT bool readable_holds(struct readable *readable, uintptr_t address)
{
    return likely(address - readable->start < readable->size) || readable_ask(readable, address);
}

/* For every rule but a plain one. `inner` is the first step of this walk. */
bool step_general(struct readable *readable, struct unwind_rule rule, const struct step *inner,
                  struct step *step, struct registers *caller);

/* Fills `step` but for `at`, and the caller's registers. False if there is no caller to be had. */
HOT bool step_take(struct readable *readable, const struct location *location,
                   const struct step *inner, struct step *step, struct registers *registers)
{
    const struct unwind_rule *rule = &location->rule;
    step->location = location->index;
    if (unlikely(rule->kind != UNWIND_PLAIN)) {
        struct registers caller;
        bool found = step_general(readable, *rule, inner, step, &caller);
        *registers = caller;
        return found;
    }
    bool uses_fp = rule->cfa_register == UNWIND_FP, saves_fp = rule->saved_base != UNWIND_UNCHANGED;
    uintptr_t cfa = (uses_fp ? registers->fp : registers->sp) + (uintptr_t)rule->cfa_offset;
    uintptr_t pc_slot = cfa + (uintptr_t)rule->return_offset;
    uintptr_t fp_slot = saves_fp ? cfa + (uintptr_t)rule->saved_offset : pc_slot;
    step->uses_fp = uses_fp;
    step->sp_slot = NULL;
    if (unlikely(!readable_holds(readable, pc_slot) || !readable_holds(readable, fp_slot))) {
        step->pc_slot = step->fp_slot = NULL;
        return false;
    }
    step->pc_slot = (const uintptr_t *)pc_slot;
    step->fp_slot = saves_fp ? (const uintptr_t *)fp_slot : NULL;
    uintptr_t saved_fp = *(const uintptr_t *)fp_slot;
    *registers = (struct registers){*step->pc_slot, cfa, saves_fp ? saved_fp : registers->fp};
    return true;
}
