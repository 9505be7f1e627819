/* Allocates under frames that only arm64 has. */
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

#include "../heap/case.h"

SITE(site, malloc(100))

/* Its return address lies further from the CFA than 16 bits reach. */
FRAME void large_frame(void)
{
    char variables[100000];
    KEEP(variables);
    site();
    NO_TAIL_CALL();
}

FRAME void signed_return(void)
{
    site();
    /* One signature in 128 or more is 0. */
    printf("%d\n", ((uintptr_t *)__builtin_frame_address(0))[1] >> 48 != 0);
}

static void *page;

FRAME void handler(int number)
{
    site();
    mprotect(page, 1, PROT_READ);
}

FRAME int leaf(void)
{
    return *(volatile int *)page;
}

#define FAULTS(name)                                                                               \
    FRAME void name(void)                                                                          \
    {                                                                                              \
        mprotect(page, 1, PROT_NONE);                                                              \
        leaf();                                                                                    \
        NO_TAIL_CALL();                                                                            \
    }

FAULTS(left)
FAULTS(right)

/* Only the link register tells the two stacks apart. */
FRAME void interrupted_leaf(void)
{
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, handler);
    for (int i = 0; i < 400; i++) {
        left();
        right();
    }
}

static void call_through(const uint32_t *code, size_t size)
{
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(start, code, size);
    CHECK(mprotect(start, size, PROT_READ | PROT_EXEC) == 0);
    __builtin___clear_cache(start, start + size);
    ((void (*)(void *(*)(void)))start)(site);
    NO_TAIL_CALL();
}

FRAME void trampoline(void)
{
    static const uint32_t code[] = {
        0xa9be7bfd, /* stp x29, x30, [sp, #-32]! */
        0xd63f0000, /* blr x0 */
        0xa8c27bfd, /* ldp x29, x30, [sp], #32 */
        0xd65f03c0, /* ret */
    };
    call_through(code, sizeof code);
}

/* The state stays within its first mapping, since qemu refuses the mremap by which it grows. */
FRAME void many_blocks(void)
{
    for (int i = 0; i < 20000; i++)
        site();
    KEEP(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    printf("%d\n", getpagesize());
}

SCENARIOS(large_frame, signed_return, interrupted_leaf, trampoline, many_blocks)
