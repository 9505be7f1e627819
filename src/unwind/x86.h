/* Whether an x86 address can be one that a call returns to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum call_form {
    NOT_A_CALL,
    INDIRECT_CALL,
    DIRECT_CALL, /* its last four bytes are the distance */
};

/* From the opcode on, for an instruction whose operand is a ModR/M byte and perhaps a SIB byte. */
static inline unsigned x86_length_with_operand(uint8_t operand, uint8_t index)
{
    unsigned mode = operand >> 6, base = operand & 7;
    if (mode == 3)
        return 2;
    bool is_absolute = mode == 0 && (base == 5 || (base == 4 && (index & 7) == 5));
    return 2 + (base == 4) + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

/* Of the instruction that ends with these eight bytes. */
static inline enum call_form x86_call_form(uint64_t last_bytes)
{
    uint8_t bytes[sizeof last_bytes + 1] = {0};
    memcpy(bytes, &last_bytes, sizeof last_bytes);
    const uint8_t *end = bytes + sizeof last_bytes;
    for (unsigned length = 2; length < sizeof last_bytes; length++) {
        const uint8_t *start = end - length;
        if (start[0] == 0xff && (start[1] >> 3 & 7) == 2 &&
            x86_length_with_operand(start[1], start[2]) == length)
            return INDIRECT_CALL;
    }
    return end[-5] == 0xe8 ? DIRECT_CALL : NOT_A_CALL;
}
