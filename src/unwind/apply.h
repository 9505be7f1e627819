/* One step of a walk over a stack that is not our own. It compiles to BPF too. */
#pragma once

#include "unwind/rule.h"

/* `pc` is one past the address whose rule applies, as a return address is. */
struct unwind_registers {
    uint64_t pc, sp, fp;
    bool is_chained;  /* the frame that this one called had a frame pointer */
    bool is_guessed;  /* and was only assumed to have one */
    bool is_doubtful; /* and was generated code, with no such frame inside it */
};

/* For code without unwind data. */
#define UNWIND_BY_FRAME_POINTER                                                                    \
    ((struct unwind_rule){.kind = UNWIND_GUESSED,                                                  \
                          .cfa_register = UNWIND_FP,                                               \
                          .cfa_offset = 16,                                                        \
                          .return_base = UNWIND_AT_CFA,                                            \
                          .return_offset = -8,                                                     \
                          .saved_base = UNWIND_AT_CFA,                                             \
                          .saved_offset = -16})

typedef bool unwind_word_reader(void *context, uint64_t address, uint64_t *word);

enum unwind_outcome {
    UNWIND_GOES_ON,
    UNWIND_WHOLE,
    UNWIND_CUT,
};

static inline uint64_t unwind_place(unsigned base, int offset, const struct unwind_registers *at,
                                    uint64_t cfa)
{
    return (base == UNWIND_AT_CFA ? cfa : base == UNWIND_AT_SP ? at->sp : at->fp) + offset;
}

static inline bool unwind_assumes_frame_pointer(struct unwind_rule rule)
{
    return rule.kind >= UNWIND_GUESSED && rule.cfa_register == UNWIND_FP;
}

/*
 * Generated code that keeps no frame pointer may leave that of an outer frame in the register, and
 * following it would skip the frames between. So it is believed only as part of a chain. This says
 * whether the frame at `at`, which has this rule, shows that there is none.
 */
static inline bool unwind_refutes(struct unwind_rule rule, const struct unwind_registers *at)
{
    return at->is_doubtful && !unwind_assumes_frame_pointer(rule);
}

/* Turns a frame's registers into its caller's. They stay as they are unless the walk goes on. */
static inline __attribute__((always_inline)) enum unwind_outcome
unwind_apply(struct unwind_rule rule, struct unwind_registers *at, unwind_word_reader *read,
             void *context)
{
    if (rule.kind == UNWIND_OUTERMOST)
        return UNWIND_WHOLE;
    if (rule.kind < UNWIND_GENERAL ||
        (rule.cfa_register != UNWIND_SP && rule.cfa_register != UNWIND_FP))
        return UNWIND_CUT;
    bool is_chained = rule.cfa_register == UNWIND_FP;
    /* A chain of frame pointers ends with 0. Outside a chain, the register can hold anything. */
    if (rule.kind == UNWIND_GUESSED && is_chained && at->is_chained && !at->fp)
        return UNWIND_WHOLE;
    uint64_t cfa = (is_chained ? at->fp : at->sp) + rule.cfa_offset;
    if (rule.cfa_indirect) {
        if (!read(context, cfa, &cfa))
            return UNWIND_CUT;
        cfa += rule.cfa_addend;
    }
    uint64_t pc, fp = rule.saved_base == UNWIND_UNCHANGED ? at->fp : 0;
    bool is_saved = rule.saved_base != UNWIND_UNCHANGED && rule.saved_base != UNWIND_LOST;
    /* Only a signal's handler can be on another stack than its caller. */
    if ((cfa <= at->sp && !rule.signal) ||
        (is_saved &&
         !read(context, unwind_place(rule.saved_base, rule.saved_offset, at, cfa), &fp)) ||
        !read(context, unwind_place(rule.return_base, rule.return_offset, at, cfa), &pc))
        return UNWIND_CUT;
    if (!pc) /* a wrong guess finds zeros everywhere */
        return rule.kind >= UNWIND_GUESSED ? UNWIND_CUT : UNWIND_WHOLE;
    *at = (struct unwind_registers){pc + rule.signal,
                                    cfa,
                                    fp,
                                    is_chained,
                                    unwind_assumes_frame_pointer(rule),
                                    rule.kind == UNWIND_GENERATED && !at->is_guessed};
    return UNWIND_GOES_ON;
}
