/*
 * unwind/ turns .eh_frame into one flat rule for each instruction address. A rule needs no DWARF to
 * apply, so it can be cached, or handed to code that cannot parse. This folder uses libc alone,
 * never allocates, and needs under 1 KiB of stack.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * DWARF's register numbers. On arm64 a call leaves the return address in the link register, and a
 * function saves that below its variables, which is far from the CFA in a large frame.
 */
#ifdef __aarch64__
enum {
    UNWIND_FP = 29,
    UNWIND_LINK = 30,
    UNWIND_SP = 31,
    UNWIND_PC = 32,
};
#define UNWIND_HAS_LINK true
typedef int32_t unwind_offset;
#else
enum {
    UNWIND_FP = 6,
    UNWIND_SP = 7,
    UNWIND_PC = 16,
    UNWIND_LINK = UNWIND_PC,
};
#define UNWIND_HAS_LINK false
typedef int16_t unwind_offset;
#endif

enum unwind_kind {
    UNWIND_NO_DATA,    /* nothing describes this address */
    UNWIND_UNREADABLE, /* the description is damaged, or does not fit a rule */
    UNWIND_OUTERMOST,  /* the function has no caller */
    UNWIND_GENERAL,    /* every field counts */
    /* The CFA is SP or FP plus cfa_offset, and what is saved lies at offsets from the CFA. */
    UNWIND_PLAIN,
    UNWIND_GUESSED,   /* as UNWIND_GENERAL, for code that nothing describes */
    UNWIND_GENERATED, /* likewise, by the frame pointer of code that is in no file */
};

/* What the place of a saved register is relative to. */
enum unwind_base {
    UNWIND_UNCHANGED, /* it is not saved: the caller's value is still in the register */
    UNWIND_AT_CFA,
    UNWIND_AT_SP,
    UNWIND_AT_FP,
    UNWIND_LOST,
};

/*
 * The canonical frame address (CFA) is the caller's stack pointer. It is `cfa_register +
 * cfa_offset`, or with cfa_indirect the word at that address plus cfa_addend.
 */
struct unwind_rule {
    int32_t cfa_offset;
    unwind_offset return_offset, saved_offset;
    uint8_t kind;
    uint8_t cfa_register;
    int8_t cfa_addend;
    uint8_t return_base : 3, saved_base : 3;
    bool cfa_indirect : 1;
    bool signal : 1; /* the caller was interrupted, so its address is not one after a call */
};

/* For a function that has put `size` bytes on the stack, and leaves the frame pointer alone. */
#define UNWIND_BY_FRAME_SIZE(rule_kind, size)                                                      \
    ((struct unwind_rule){.kind = (rule_kind),                                                     \
                          .cfa_register = UNWIND_SP,                                               \
                          .cfa_offset = (size) + 8,                                                \
                          .return_base = UNWIND_AT_CFA,                                            \
                          .return_offset = -8})

/* A row of the index in .eh_frame_hdr. Both are addresses, less that of the header. */
struct unwind_entry {
    int32_t function, description;
};

/* Bytes of an ELF file, laid out as in memory, that hold both .eh_frame_hdr and .eh_frame. */
struct unwind_table {
    const uint8_t *bytes;
    size_t size;
    uint64_t address; /* of the first byte */
    uint64_t header;  /* the address of .eh_frame_hdr */
    /* For a file without one: an index by rising function, and `header` is then .eh_frame. */
    const struct unwind_entry *entries;
    size_t entry_count;
};

/*
 * The rule at `address`: for a return address, pass the one before it. The rule's saved_ fields
 * describe the register `saved`, which is UNWIND_FP for an ordinary walk.
 */
struct unwind_rule unwind_find_rule(const struct unwind_table *table, uint64_t address,
                                    unsigned saved);
