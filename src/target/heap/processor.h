/* What differs between x86-64 and arm64, apart from unwind rules. */
#pragma once

#include <unistd.h>

#include "target/common/linkage.h"

/* Memory can be read, or not, in aligned pieces of at least this size. */
#define SMALLEST_PAGE ((uintptr_t)4096)

#ifdef __aarch64__

#define PAGE ((size_t)getpagesize())
#define LARGEST_PAGE 65536

/*
 * The registers of the caller of the function that has this line: FP, PC and SP. The first two are
 * its frame record, which may lie anywhere in the frame.
 */
#define CALLER_FRAME                                                                               \
    ((const uintptr_t[]){*(const uintptr_t *)__builtin_frame_address(0),                           \
                         (uintptr_t)__builtin_return_address(0),                                   \
                         (uintptr_t)__builtin_dwarf_cfa()})

HOT uintptr_t caller_stack(const uintptr_t *frame)
{
    return frame[2];
}

/* xpaclri leaves an address that is not signed as it is, and is a nop where none can be. */
HOT uintptr_t without_signature(uintptr_t return_address)
{
    return (uintptr_t)__builtin_aarch64_xpaclri((void *)return_address);
}

/* The control register, and above it the status register. */
typedef uint64_t float_mode;
#define USUAL_FLOAT_MODE 0

HOT float_mode swap_float_mode(float_mode mode)
{
    float_mode before = __builtin_aarch64_get_fpcr() | (uint64_t)__builtin_aarch64_get_fpsr() << 32;
    __builtin_aarch64_set_fpcr((uint32_t)mode);
    __builtin_aarch64_set_fpsr(mode >> 32);
    return before;
}

#else

#define PAGE SMALLEST_PAGE
#define LARGEST_PAGE SMALLEST_PAGE

/* The registers of the caller of the function that has this line. */
#define CALLER_FRAME ((const uintptr_t *)__builtin_frame_address(0))

HOT uintptr_t caller_stack(const uintptr_t *frame)
{
    return (uintptr_t)(frame + 2);
}

HOT uintptr_t without_signature(uintptr_t return_address)
{
    return return_address;
}

typedef unsigned float_mode;
#define USUAL_FLOAT_MODE 0x1f80

HOT float_mode swap_float_mode(float_mode mode)
{
    float_mode before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(mode);
    return before;
}

#endif

HOT uintptr_t caller_address(const uintptr_t *frame)
{
    return frame[1];
}
