/* Reduces the DWARF expressions of call frame instructions to a form that fits a rule. */
#pragma once

#include "base/cursor.h"

#define NO_REGISTER 0xff

/* `base + offset`, or if indirect the word at that address plus `addend`. */
struct term {
    int64_t offset;
    int32_t addend;
    uint8_t base; /* a register; NO_REGISTER in a constant */
    bool indirect;
};

/* False if the expression has no such form at this instruction address. */
bool expression_reduce(struct cursor expression, uint64_t address, struct term *result);
