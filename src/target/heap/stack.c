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
    /* Threads that allocate little do without habits. */
    WALKS_BEFORE_HABITS = 512,
};

#define LOWEST_CODE 4096

static RARE bool resize(struct stack_memory *memory, uint32_t capacity)
{
    static const uintptr_t constant = 0;
    size_t frames_size = (capacity + 1) * sizeof *memory->frames;
    size_t slots_size = (capacity * SLOTS_A_FRAME + EVIDENCE_PADDING) * sizeof *memory->slots;
    char *block = private_take(frames_size + slots_size + capacity * sizeof *memory->steps);
    if (!block)
        return false;
    memory->frames = (void *)block;
    memory->slots = (void *)(block + frames_size);
    memory->steps = (void *)(block + frames_size + slots_size);
    memory->capacity = capacity;
    memory->depth = 0;
    memory->frames[0] = (struct known_frame){.at.sp = UINTPTR_MAX, .slot_end = EVIDENCE_PADDING};
    for (size_t i = 0; i < EVIDENCE_PADDING; i++)
        memory->slots[i].address = &constant;
    return true;
}

bool stack_memory_start(struct stack_memory *memory)
{
    return resize(memory, FIRST_CAPACITY);
}

HOT struct evidence_slot *remember_slot(struct evidence_slot *slot, const uintptr_t *address)
{
    *slot = (struct evidence_slot){address, *address};
    return slot + 1;
}

/* Goes down the tree from `frame` through the steps below `step`, and remembers them. */
HOT uint32_t descend(struct stack_memory *memory, struct known_frame *frame,
                     const struct step *step, enum heap_leaf leaf)
{
    const struct step *innermost = memory->steps;
    struct evidence_slot *slots = memory->slots, *slot = slots + frame->slot_end;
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
        *++frame = (struct known_frame){step->at, node, slot - slots, needs_fp};
    }
    frame->at.pc |= (uintptr_t)leaf << LEAF_SHIFT;
    frame->node = tree_links(node)->below;
    memory->depth = frame - memory->frames;
    return frame->node;
}

static uint32_t walk(struct stack_memory *memory, const uintptr_t *caller, enum heap_leaf leaf);

static RARE uint32_t start_again_deeper(struct stack_memory *memory, const uintptr_t *caller,
                                        enum heap_leaf leaf, size_t step_count)
{
    if ((memory->capacity < LARGEST_CAPACITY && resize(memory, memory->capacity * 4)) ||
        memory->depth) {
        memory->depth = 0;
        return walk(memory, caller, leaf);
    }
    memory->frames[0].node = HEAP_CUT;
    memory->least_kept = LEAST_KEPT;
    step_count = step_count < KEPT_WHEN_CUT ? step_count : KEPT_WHEN_CUT;
    return descend(memory, memory->frames, memory->steps + step_count, leaf);
}

HOT struct registers registers_of(const uintptr_t *caller)
{
    return (struct registers){caller_address(caller), caller_stack(caller), caller[0]};
}

static __attribute__((noinline)) uint32_t walk(struct stack_memory *memory, const uintptr_t *caller,
                                               enum heap_leaf leaf)
{
    struct registers at = registers_of(caller);
    uintptr_t marked_pc = at.pc | (uintptr_t)leaf << LEAF_SHIFT;
    struct known_frame *root = memory->frames, *frame = root + memory->depth;
    struct step *steps = memory->steps, *step = steps, *steps_end = steps + memory->capacity;
    memory->readable.has_guessed = false;
    for (;; marked_pc = at.pc) {
        while (frame->at.sp < at.sp)
            frame--;
        if (known_frame_is_at(frame, (struct registers){marked_pc, at.sp, at.fp}) &&
            frame > root + memory->least_kept) {
            const struct evidence_slot *changed = evidence_against(memory->slots, frame->slot_end);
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

static RARE void forget(struct stack_memory *memory)
{
    memory->generation = acquire(locations_generation);
    memory->depth = 0;
    if (memory->habits)
        habits_forget(memory->habits);
}

uint32_t stack_site(struct stack_memory *memory, const uintptr_t *caller, enum heap_leaf leaf)
{
    if (unlikely(acquire(state->replacements) != acquire(locations_replacements)))
        locations_notice_replacing();
    if (unlikely(memory->generation != acquire(locations_generation)))
        forget(memory);
    struct habits *habits = memory->habits;
    if (unlikely(!habits)) {
        if (++memory->walks == WALKS_BEFORE_HABITS)
            memory->habits = private_take(sizeof *habits);
        return walk(memory, caller, leaf);
    }
    struct registers at = registers_of(caller);
    at.pc |= (uintptr_t)leaf << LEAF_SHIFT;
    struct habit_guess *guess = habits_guess(habits, at, memory->last_site);
    uint32_t site = habits_try(habits, guess, at);
    if (!site && (site = walk(memory, caller, leaf)))
        habits_learn(habits, guess, &memory->frames[memory->depth], memory->slots);
    return memory->last_site = site;
}
