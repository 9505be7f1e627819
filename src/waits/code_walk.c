/* Walks a stack by the rules of code.h, and finds a frame pointer that the caller could not give.
 */
#include "symbols/bus_guard.h"
#include "unwind/x86.h"
#include "waits/code_state.h"
#include "waits/instructions.h"

#define FARTHEST_SEARCH ((uint64_t)256 * 1024)
#define MOST_TRIALS 64

/* A frame whose rule needs the frame pointer. */
struct search {
    struct code *code;
    const struct code_walk *walk;
    struct unwind_rule rule;
    struct code_place place;
    bool has_function;
    uint64_t function, function_size; /* its first ELF address */
};

enum fit {
    FIT_NONE,
    FIT_DOUBTFUL, /* it follows a call, but more likely one of another function */
    FIT_POSSIBLE, /* the call does not show where it went */
    FIT_CERTAIN,
};

static bool needs_frame_pointer(struct unwind_rule rule)
{
    return rule.kind >= UNWIND_GENERAL &&
           (rule.cfa_register == UNWIND_FP || rule.return_base == UNWIND_AT_FP ||
            rule.saved_base == UNWIND_AT_FP);
}

/*
 * Adds frames until the stack ends. It gives UNWIND_GOES_ON if the last frame that it added needs
 * the frame pointer that the walk lacks, or if the stack is full.
 */
static enum unwind_outcome follow(struct code *code, struct code_walk *walk,
                                  struct code_stack *stack)
{
    while (stack->depth < WAIT_DEEPEST_STACK) {
        uint64_t location = code_locate(walk->regions, walk->at.pc - 1);
        if (!location)
            return UNWIND_CUT;
        struct unwind_rule rule = code_rule_in_walk(code, walk, location);
        if (unwind_refutes(rule, &walk->at))
            return UNWIND_CUT;
        stack->locations[stack->depth++] = location;
        if (needs_frame_pointer(rule) && walk->lacks_frame_pointer)
            break;
        enum unwind_outcome outcome = unwind_apply(rule, &walk->at, walk->read, walk->context);
        if (outcome != UNWIND_GOES_ON)
            return outcome;
        walk->lacks_frame_pointer &= rule.saved_base == UNWIND_UNCHANGED;
    }
    return UNWIND_GOES_ON;
}

static enum fit judge_call(const struct search *search, struct code_place caller, uint64_t pc)
{
    uint64_t bytes = 0;
    if (caller.file) {
        struct cursor before = code_file_bytes(caller.file, caller.address + 1 - sizeof bytes);
        bytes = cursor_unsigned(&before, sizeof bytes);
    } else if (!code_read_generated(search->walk, pc - sizeof bytes, &bytes)) {
        return FIT_NONE;
    }
    enum call_form form = x86_call_form(bytes);
    if (form == NOT_A_CALL)
        return FIT_NONE;
    if (!caller.file || !search->has_function)
        return FIT_POSSIBLE;
    bool is_local = caller.file == search->place.file;
    /* The function's own earlier calls are the likeliest to have left a frame here. */
    if (form == INDIRECT_CALL)
        return is_local && caller.address - search->function < search->function_size ? FIT_DOUBTFUL
                                                                                     : FIT_POSSIBLE;
    uint64_t target = caller.address + 1 + (uint64_t)(int32_t)(bytes >> 32);
    if (!is_local)
        return instruction_is_stub(caller.file, target) ? FIT_POSSIBLE : FIT_DOUBTFUL;
    return instructions_lead_to(caller.file, target, search->function) ? FIT_CERTAIN : FIT_DOUBTFUL;
}

/* Takes one step with `pointer` for the frame pointer, and judges the return address. */
static enum fit step_with(const struct search *search, uint64_t pointer, struct code_walk *caller)
{
    *caller = *search->walk;
    caller->at.fp = pointer;
    caller->lacks_frame_pointer = false;
    if (unwind_apply(search->rule, &caller->at, caller->read, caller->context) != UNWIND_GOES_ON)
        return FIT_NONE;
    uint64_t location = code_locate(caller->regions, caller->at.pc - 1);
    /* Code without unwind data may keep no frame pointer at all, so only a chain is believed. */
    if (!location ||
        (search->rule.kind >= UNWIND_GUESSED && caller->at.fp - pointer - 1 >= FARTHEST_SEARCH))
        return FIT_NONE;
    /* No call comes before the place that a signal's handler returns to. */
    if (code_rule(search->code, location).signal)
        return FIT_POSSIBLE;
    struct code_place place = code_place_of(search->code, location);
    bus_guard_begin();
    enum fit fit = judge_call(search, place, caller->at.pc);
    return bus_guard_end() ? fit : FIT_NONE;
}

static uint64_t least_frame_size(struct search *search)
{
    struct code_place place = search->place;
    uint64_t size = 0;
    bus_guard_begin();
    search->has_function =
        place.file &&
        code_file_function(place.file, place.address, &search->function, &search->function_size);
    if (search->has_function)
        size = instructions_frame_size(place.file, search->function, place.address);
    return bus_guard_end() ? size : 0;
}

static bool has_fixed_frame(const struct search *search)
{
    bus_guard_begin();
    bool varies =
        instructions_vary_frame(search->place.file, search->function, search->function_size);
    return bus_guard_end() && !varies;
}

/*
 * Variables that are not set yet hold the frames of earlier calls, from which a walk ends whole
 * too. So the search starts above the variables that the prologue reserves. What it finds right
 * there is believed if the frame has a fixed size. Else the first call that surely leads here wins,
 * or failing that the first that may. `stack` is only for trials.
 */
static bool find_caller(struct search *search, struct code_stack *stack, struct code_walk *found)
{
    const struct code_walk *walk = search->walk;
    uint64_t lowest = walk->at.sp + least_frame_size(search), word;
    enum fit best = FIT_DOUBTFUL, enough = search->has_function ? FIT_CERTAIN : FIT_POSSIBLE;
    if (search->has_function && step_with(search, lowest, found) && has_fixed_frame(search))
        return true;
    size_t depth = stack->depth, trials = 0;
    for (uint64_t pointer = lowest;
         best < enough && pointer - lowest < FARTHEST_SEARCH && trials < MOST_TRIALS &&
         walk->read(walk->context, pointer, &word);
         pointer += sizeof word) {
        struct code_walk caller;
        enum fit fit = step_with(search, pointer, &caller);
        if (fit <= best)
            continue;
        trials++;
        struct code_walk trial = caller;
        if (follow(search->code, &trial, stack) != UNWIND_CUT) {
            best = fit;
            *found = caller;
        }
        stack->depth = depth;
    }
    return best > FIT_DOUBTFUL;
}

void code_unwind(struct code *code, const struct code_walk *walk, struct code_stack *stack)
{
    struct code_walk rest = *walk;
    enum unwind_outcome outcome = follow(code, &rest, stack);
    if (outcome == UNWIND_GOES_ON && stack->depth < WAIT_DEEPEST_STACK) {
        uint64_t location = stack->locations[stack->depth - 1];
        struct search search = {code, &rest, code_rule_in_walk(code, &rest, location),
                                .place = code_place_of(code, location)};
        struct code_walk caller;
        outcome = find_caller(&search, stack, &caller) ? follow(code, &caller, stack) : UNWIND_CUT;
    }
    stack->is_whole = outcome == UNWIND_WHOLE;
}
