/* The rule for code that is in no file, from its instructions. It compiles to BPF too. */
#pragma once

#include "unwind/apply.h"

#ifdef __aarch64__
#include "unwind/arm64.h"

#define GENERATED_LEAD 4

/* As below. CPython's trampolines are: stp x29, x30, [sp, #-16]!; mov x29, sp; blr x3; ldp; ret. */
static inline struct unwind_rule unwind_generated_rule(uint64_t word)
{
    struct unwind_rule rule = UNWIND_BY_FRAME_POINTER;
    int size = arm64_popped_size(word >> 8 * GENERATED_LEAD);
    if (!size) {
        rule.kind = UNWIND_GENERATED;
        return rule;
    }
    rule.cfa_register = UNWIND_SP;
    rule.cfa_offset = size;
    rule.saved_offset = -size;
    rule.return_offset = 8 - size;
    return rule;
}

#else

/* The word that decides starts so many bytes before a frame's `pc`. */
#define GENERATED_LEAD 2

/*
 * An epilogue right after the call gives the frame's size, as in CPython's trampolines:
 *
 *     3.12:      sub $8, %rsp; call *%rcx; add $8, %rsp; ret
 *     from 3.13: push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret
 *
 * So does a prologue that was interrupted. Other code is taken to keep a frame pointer, as V8's
 * does, until unwind_refutes says otherwise. Pass 0 for a word that cannot be read.
 */
static inline __attribute__((always_inline)) struct unwind_rule unwind_generated_rule(uint64_t word)
{
    const uint32_t prologue = 0xe5894855, pop_and_return = 0xc35d;
    const uint64_t add_and_return = 0xc300c48348, all_but_size = 0xff87ffffff;
    uint64_t next = word >> 8 * GENERATED_LEAD;
    if ((next & all_but_size) == add_and_return)
        return UNWIND_BY_FRAME_SIZE(UNWIND_GUESSED, (uint8_t)(next >> 24));
    if ((uint32_t)(word >> 8) == prologue)
        return UNWIND_BY_FRAME_SIZE(UNWIND_GUESSED, 0);
    struct unwind_rule rule = UNWIND_BY_FRAME_POINTER;
    if ((uint16_t)next == pop_and_return || (uint32_t)word == prologue)
        rule.cfa_register = UNWIND_SP;
    else
        rule.kind = UNWIND_GENERATED;
    return rule;
}

#endif
