/* What arm64's instructions say where there is no unwind data. */
#pragma once

#include "unwind/apply.h"

/* In the kernel's rt_sigframe: after the siginfo and the head of the ucontext, x0 to x30, SP, PC.
 */
enum {
    SIGNAL_FRAME_X0 = 312,
    SIGNAL_FRAME_FP = SIGNAL_FRAME_X0 + 29 * 8,
    SIGNAL_FRAME_LINK = SIGNAL_FRAME_X0 + 30 * 8,
    SIGNAL_FRAME_SP = SIGNAL_FRAME_X0 + 31 * 8,
    SIGNAL_FRAME_PC = SIGNAL_FRAME_X0 + 32 * 8,
};

#define UNWIND_BY_SIGNAL_FRAME                                                                     \
    ((struct unwind_rule){.kind = UNWIND_GENERAL,                                                  \
                          .cfa_register = UNWIND_SP,                                               \
                          .cfa_offset = SIGNAL_FRAME_SP,                                           \
                          .cfa_indirect = true,                                                    \
                          .return_base = UNWIND_AT_SP,                                             \
                          .return_offset = SIGNAL_FRAME_PC,                                        \
                          .saved_base = UNWIND_AT_SP,                                              \
                          .saved_offset = SIGNAL_FRAME_FP,                                         \
                          .signal = true})

/* For code that has changed neither the stack nor the link register. */
#define UNWIND_BY_LINK ((struct unwind_rule){.kind = UNWIND_GENERAL, .cfa_register = UNWIND_SP})

/* mov x8, #__NR_rt_sigreturn; svc #0. Most kernels give it no unwind data, and some wrong data. */
static inline bool arm64_is_signal_return(uint64_t two_instructions)
{
    return two_instructions == 0xd4000001d2801168;
}

/* bl; blr; and blr with authentication. */
static inline bool arm64_is_call(uint32_t instruction)
{
    return instruction >> 26 == 0x25 || (instruction & 0xfeff0000) == 0xd63f0000;
}

/* An entry of the PLT: adrp x16; ldr x17, [x16, #N]; add x16, x16, #N; br x17. */
static inline bool arm64_is_in_stub(uint32_t instruction)
{
    return (instruction & 0x9f00001f) == 0x90000010 || (instruction & 0xffc003ff) == 0xf9400211 ||
           (instruction & 0xffc003ff) == 0x91000210 || instruction == 0xd61f0220;
}

/* The N of ldp x29, x30, [sp], #N, which ends a frame; else 0. */
static inline int arm64_popped_size(uint32_t instruction)
{
    return (instruction & 0xffe07fff) == 0xa8c07bfd ? (int)(instruction >> 15 & 63) * 8 : 0;
}
