/* One step of a stack walk: from a frame to its caller's. No rule, however wrong, makes it fault.
 */
#pragma once

#include "target/heap/locations.h"

/* A frame's registers. `pc` is one past the address whose rule applies, as a return address is. */
struct registers {
    uintptr_t pc, sp, fp;
};

/*
 * On arm64 a frame pointer gives only a lower bound of the caller's SP, since the frame record may
 * lie anywhere in the frame. Such an `sp` is lower by this, and so odd.
 */
#define SP_IS_BOUND ((uintptr_t)UNWIND_HAS_LINK)

/* A frame, and the stack slots from which its caller's registers were read. */
struct step {
    struct registers at;
    const uintptr_t *pc_slot, *fp_slot, *sp_slot; /* each may be NULL */
    uint32_t location;
    bool uses_fp;
};

/* The pages that one thread has found readable. */
struct readable {
    uintptr_t start, size; /* a run of them, less a tail that takes both slots of a usual rule */
    uintptr_t pages[128];
    bool has_guessed; /* in this walk, so that a return address may lead to memory that is gone */
};

/* For any rule, and any stack. `inner` is the first step of this walk. */
bool step_general(struct readable *readable, const struct unwind_rule *found,
                  const struct step *inner, struct step *step, struct registers *caller);

/* Fills `step` but for `at`, and the caller's registers. False if there is no caller to be had. */
HOT bool step_take(struct readable *readable, const struct location *location,
                   const struct step *inner, struct step *step, struct registers *registers)
{
    step->location = location->index;
    uintptr_t base = location->uses_fp ? registers->fp : registers->sp;
    const uintptr_t *pc_slot = (const uintptr_t *)(base + (uintptr_t)location->return_offset);
    const uintptr_t *fp_slot =
        (const uintptr_t *)((uintptr_t)pc_slot + (uintptr_t)location->fp_offset);
    if (unlikely(!location->is_usual || registers->sp & SP_IS_BOUND ||
                 (uintptr_t)fp_slot - readable->start >= readable->size)) {
        struct registers caller;
        bool found = step_general(readable, &location->rule, inner, step, &caller);
        *registers = caller;
        return found;
    }
    /* Whether FP is saved is too random for a branch. */
    uintptr_t saved = -(uintptr_t)(location->fp_offset != 0);
    step->uses_fp = location->uses_fp;
    step->pc_slot = pc_slot;
    step->fp_slot = (const uintptr_t *)((uintptr_t)fp_slot & saved);
    step->sp_slot = NULL;
    uintptr_t cfa =
        UNWIND_HAS_LINK ? base + (uintptr_t)location->rule.cfa_offset : (uintptr_t)(pc_slot + 1);
    *registers = (struct registers){without_signature(*pc_slot), cfa,
                                    (*fp_slot & saved) | (registers->fp & ~saved)};
    return true;
}
