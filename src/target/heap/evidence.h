/*
 * A stack that was walked once can be recognised without unwinding it again: by the registers of
 * its innermost frame, and the values of the stack slots that the walk read. If those are all
 * unchanged, a new walk would read the same again. The comparisons do not wait for each other, as
 * steps do.
 */
#pragma once

#include "target/heap/step.h"

/* A list of slots goes from the outermost inward. It starts with this many that always match. */
#define EVIDENCE_PADDING 4

struct evidence_slot {
    const uintptr_t *address;
    uintptr_t value;
};

/* The innermost frame of a stack has its enum heap_leaf here in `pc`. */
#define LEAF_SHIFT 60

struct known_frame {
    struct registers at;
    uint32_t node;     /* of the innermost, its site */
    uint16_t slot_end; /* the slots below this index lead from here to the root */
    bool needs_fp;     /* whether that way depends on `fp` */
};

HOT bool known_frame_is_at(const struct known_frame *frame, struct registers at)
{
    return frame->at.sp == at.sp && frame->at.pc == at.pc &&
           ((frame->at.fp == at.fp) | !frame->needs_fp);
}

/*
 * The innermost slot below `end` that has changed, or NULL. Going outward and stopping there, this
 * reads only what a full walk would.
 */
HOT const struct evidence_slot *evidence_against(const struct evidence_slot *slots, size_t end)
{
    _Static_assert(EVIDENCE_PADDING == 4, "a round has four comparisons");
    for (const struct evidence_slot *slot = slots + end; slot > slots + EVIDENCE_PADDING;
         slot -= 4) {
        if (unlikely(*slot[-1].address != slot[-1].value))
            return slot - 1;
        if (unlikely(*slot[-2].address != slot[-2].value))
            return slot - 2;
        if (unlikely(*slot[-3].address != slot[-3].value))
            return slot - 3;
        if (unlikely(*slot[-4].address != slot[-4].value))
            return slot - 4;
    }
    return NULL;
}
