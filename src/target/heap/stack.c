#include "target/heap/stack.h"

#include "target/heap/tree.h"

/*
 * A stack deeper than LARGEST_CAPACITY is cut to its innermost KEPT_WHEN_CUT frames. Later stacks
 * build on those while LEAST_KEPT remain, so that a deep recursion is not walked anew at each call.
 * Stacks within LARGEST_CAPACITY - KEPT_WHEN_CUT frames are therefore always whole.
 */
enum {
    FIRST_CAPACITY = 80,
    LARGEST_CAPACITY = 5120,
    KEPT_WHEN_CUT = 1024,
    LEAST_KEPT = 512,
    SLOTS_A_FRAME = 3,
    SLOTS_A_ROUND = 4, /* the list starts with this many that always match */
};

#define LEAF_SHIFT 60
#define LOWEST_CODE 4096

struct remembered_frame {
    struct registers at; /* the innermost has its enum heap_leaf at LEAF_SHIFT in `pc` */
    uint32_t node;       /* of the innermost, its site */
    uint16_t slot_end;   /* the slots below this index lead from here to the root */
    bool needs_fp;       /* whether that way depends on `fp` */
};

struct remembered_slot {
    const uintptr_t *address;
    uintptr_t value;
};

static RARE bool resize(struct stack_memory *memory, uint32_t capacity)
{
    static const uintptr_t constant = 0;
    size_t frames_size = (capacity + 1) * sizeof *memory->frames;
    size_t slots_size = (capacity * SLOTS_A_FRAME + SLOTS_A_ROUND) * sizeof *memory->slots;
    char *block = private_take(frames_size + slots_size + capacity * sizeof *memory->steps);
    if (!block)
        return false;
    memory->frames = (void *)block;
    memory->slots = (void *)(block + frames_size);
    memory->steps = (void *)(block + frames_size + slots_size);
    memory->capacity = capacity;
    memory->depth = 0;
    memory->frames[0] = (struct remembered_frame){.at.sp = UINTPTR_MAX, .slot_end = SLOTS_A_ROUND};
    for (size_t i = 0; i < SLOTS_A_ROUND; i++)
        memory->slots[i].address = &constant;
    return true;
}

bool stack_memory_start(struct stack_memory *memory)
{
    return resize(memory, FIRST_CAPACITY);
}

/*
 * The innermost slot below `end` that has changed, or NULL. Going outward and stopping there, this
 * reads only what a full walk would.
 */
HOT const struct remembered_slot *changed_slot(const struct remembered_slot *slots, size_t end)
{
    for (const struct remembered_slot *slot = slots + end; slot > slots + SLOTS_A_ROUND;) {
#pragma GCC unroll 4
        for (size_t i = 0; i < SLOTS_A_ROUND; i++) {
            slot--;
            if (unlikely(*slot->address != slot->value))
                return slot;
        }
    }
    return NULL;
}

HOT struct remembered_slot *remember_slot(struct remembered_slot *slot, const uintptr_t *address)
{
    *slot = (struct remembered_slot){address, *address};
    return slot + 1;
}

/* Goes down the tree from `frame` through the steps below `step`, and remembers them. */
HOT uint32_t descend(struct stack_memory *memory, struct remembered_frame *frame,
                     const struct step *step, enum heap_leaf leaf)
{
    const struct step *innermost = memory->steps;
    struct remembered_slot *slots = memory->slots, *slot = slots + frame->slot_end;
    uint32_t node = frame->node;
    bool needs_fp = frame->needs_fp;
    while (step-- > innermost) {
        if (needs_fp && step->fp_slot)
            slot = remember_slot(slot, step->fp_slot);
        if (likely(step->pc_slot))
            slot = remember_slot(slot, step->pc_slot);
        if (unlikely(step->sp_slot))
            slot = remember_slot(slot, step->sp_slot);
        needs_fp = step->uses_fp | (needs_fp & !step->fp_slot);
        node = tree_child(node, step->location << 2 | (step == innermost ? leaf : HEAP_NO_LEAF));
        if (unlikely(!node)) {
            memory->depth = 0;
            return 0;
        }
        *++frame = (struct remembered_frame){step->at, node, slot - slots, needs_fp};
    }
    frame->at.pc |= (uintptr_t)leaf << LEAF_SHIFT;
    frame->node = tree_links(node)->below;
    memory->depth = frame - memory->frames;
    return frame->node;
}

static RARE uint32_t start_again_deeper(struct stack_memory *memory, const uintptr_t *caller,
                                        enum heap_leaf leaf, size_t step_count)
{
    if ((memory->capacity < LARGEST_CAPACITY && resize(memory, memory->capacity * 4)) ||
        memory->depth) {
        memory->depth = 0;
        return stack_site(memory, caller, leaf);
    }
    memory->frames[0].node = HEAP_CUT;
    memory->least_kept = LEAST_KEPT;
    step_count = step_count < KEPT_WHEN_CUT ? step_count : KEPT_WHEN_CUT;
    return descend(memory, memory->frames, memory->steps + step_count, leaf);
}

uint32_t stack_site(struct stack_memory *memory, const uintptr_t *caller, enum heap_leaf leaf)
{
    if (unlikely(memory->generation != acquire(locations_generation))) {
        memory->generation = locations_generation;
        memory->depth = 0;
    }
    struct registers at = {caller[1], (uintptr_t)(caller + 2), caller[0]};
    uintptr_t marked_pc = at.pc | (uintptr_t)leaf << LEAF_SHIFT;
    struct remembered_frame *root = memory->frames, *frame = root + memory->depth;
    struct step *steps = memory->steps, *step = steps, *steps_end = steps + memory->capacity;
    for (;; marked_pc = at.pc) {
        while (frame->at.sp < at.sp)
            frame--;
        if (frame->at.sp == at.sp && frame->at.pc == marked_pc &&
            (frame->at.fp == at.fp || !frame->needs_fp) && frame > root + memory->least_kept) {
            const struct remembered_slot *changed = changed_slot(memory->slots, frame->slot_end);
            if (likely(!changed))
                break;
            while (memory->slots + frame->slot_end > changed)
                frame--;
        }
        if (unlikely(step == steps_end))
            return start_again_deeper(memory, caller, leaf, step - steps);
        const struct location *location = location_find(at.pc);
        if (unlikely(!location))
            return 0;
        step->at = at;
        bool stepped = step_take(&memory->readable, location, steps, step++, &at);
        if (unlikely(!stepped || at.pc < LOWEST_CODE || at.pc >> LEAF_SHIFT)) {
            bool whole = stepped ? at.pc == 0 : location->rule.kind == UNWIND_OUTERMOST;
            frame = root;
            root->node = whole ? 0 : HEAP_CUT;
            memory->least_kept = 0;
            break;
        }
    }
    if (step == steps)
        return frame->node;
    if (unlikely(frame - root > steps_end - step))
        return start_again_deeper(memory, caller, leaf, step - steps);
    return descend(memory, frame, step, leaf);
}
