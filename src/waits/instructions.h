/* What a few x86-64 instructions say where unwind data is not enough. Each needs a bus guard. */
#pragma once

#include "waits/code_file.h"

/* Whether the address is inside a `syscall`. */
bool instruction_is_system_call(struct code_file *file, uint64_t address);

/* Whether this is an entry of the PLT. */
bool instruction_is_stub(struct code_file *file, uint64_t address);

/* Whether a call of `target` can be in `function` with no frame between, if only by a tail call. */
bool instructions_lead_to(struct code_file *file, uint64_t target, uint64_t function);

/* Whether these bytes may move the stack pointer by an amount that is not fixed, as alloca does. */
bool instructions_vary_frame(struct code_file *file, uint64_t function, uint64_t size);

/*
 * How far the prologue puts the stack pointer below the frame pointer. The distance at `address` is
 * larger if the function has aligned its stack, used alloca or pushed arguments.
 */
uint64_t instructions_frame_size(struct code_file *file, uint64_t function, uint64_t address);
