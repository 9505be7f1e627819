#include "target/heap/ending.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "target/heap/image.h"
#include "target/heap/memory.h"
#include "target/heap/next.h"
#include "target/heap/session.h"

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*): the C++ ABI's names */
int __cxa_atexit(void (*handler)(void *), void *argument, void *owner);
int __cxa_at_quick_exit(void (*handler)(void *), void *owner);
/* NOLINTEND(*-reserved-identifier, cert-dcl*) */
#pragma weak __cxa_at_quick_exit
#pragma weak gnu_get_libc_version

/* A child of vfork has its parent's state, and another pid. */
static bool is_wanted(void)
{
    return image_is_tracked() && session_finds_leaks() && state->ending.pid == syscall(SYS_getpid);
}

/* If a thread that ends the process were not held up too, it would cut the scan short. */
static void ask_and_wait(uintptr_t stack)
{
    struct heap_ending *ending = &state->ending;
    if (__sync_bool_compare_and_swap(&ending->step, HEAP_RUNNING, HEAP_ENDING)) {
        ending->stack = stack;
        ending->thread_pointer = (uintptr_t)__builtin_thread_pointer();
        publish(ending->step, HEAP_SCAN_ASKED);
    }
    session_await_scan(ending);
}

__attribute__((used)) void ending_wait_at(uintptr_t stack)
{
    if (!is_wanted())
        return;
    int saved_errno = errno;
    uint64_t mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &mask, sizeof mask);
    ask_and_wait(stack);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    errno = saved_errno;
}

/* Puts the registers that callers keep on the stack. A compiler would leave stale words between. */
#ifdef __aarch64__
/* gcc has no naked functions here. */
__asm__(".pushsection .text; .balign 4; .globl ending_await_scan; .hidden ending_await_scan;"
        ".type ending_await_scan, %function; ending_await_scan: .cfi_startproc;"
        "stp x29, x30, [sp, -160]!; .cfi_def_cfa_offset 160;"
        ".cfi_offset x29, -160; .cfi_offset x30, -152;"
        "stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48];"
        "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]; stp d8, d9, [sp, 96];"
        "stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144];"
        "mov x0, sp; bl ending_wait_at; ldp x29, x30, [sp], 160;"
        ".cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30;"
        "ret; .cfi_endproc; .size ending_await_scan, . - ending_await_scan; .popsection");
#else
__attribute__((naked, noinline)) void ending_await_scan(void)
{
    __asm__("push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push $0;"
            ".cfi_adjust_cfa_offset 56;"
            "mov %rsp, %rdi; call ending_wait_at; add $56, %rsp;"
            ".cfi_adjust_cfa_offset -56;"
            "ret");
}
#endif

int ending_call_off(int status)
{
    if (is_wanted())
        __sync_bool_compare_and_swap(&state->ending.step, HEAP_SCANNED, HEAP_RUNNING);
    return status;
}

/* Handlers run from the last to the first, and the loader's, for destructors, comes after ours. */
void ending_prepare(void)
{
    void (*handler)(void *) = (void (*)(void *))ending_await_scan;
    if (!session_finds_leaks() || !gnu_get_libc_version)
        return;
    __cxa_atexit(handler, NULL, NULL);
    if (__cxa_at_quick_exit)
        __cxa_at_quick_exit(handler, NULL);
}

/* musl runs destructors after all handlers. */
__attribute__((destructor)) static void destruct(void)
{
    if (!gnu_get_libc_version)
        ending_await_scan();
}

EXPORT void _exit(int status)
{
    image_prepare();
    ending_await_scan();
    next._exit(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT size_t malloc_usable_size(void *block)
{
    image_prepare();
    if (image_is_tracked() && !state->uses_slack)
        state->uses_slack = true;
    return next.malloc_usable_size(block);
}
