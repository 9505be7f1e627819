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
__attribute__((naked, noinline)) void ending_await_scan(void)
{
    __asm__("push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push $0;"
            ".cfi_adjust_cfa_offset 56;"
            "mov %rsp, %rdi; call ending_wait_at; add $56, %rsp;"
            ".cfi_adjust_cfa_offset -56;"
            "ret");
}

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
