#include "heap/attach/loan.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <linux/rseq.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/error.h"
#include "heap/attach/spare_stack.h"
#include "heap/attach/tracees.h"
#include "wire/heap_attach.h"

#define LARGEST_CODE (64 << 20)
#define LARGEST_VECTOR_STATE 16384
#define SMALLEST_VECTOR_STATE 576
#define MOST_CALLS 4096
#define DIRECTION_AND_TRAP_FLAGS 0x500
/* The kernel's ERESTARTSYS to ERESTART_RESTARTBLOCK. */
#define FIRST_RESTART 512
#define LAST_RESTART 516

struct loan {
    int tid;
    struct gadgets gadgets;
    struct user_regs_struct registers;
    uint64_t mask;
    struct iovec vectors;
    uint64_t frame, text;
    _Alignas(64) uint8_t vector_state[LARGEST_VECTOR_STATE];
};

/* As the kernel lays it out for a handler, and then what is ours. */
struct signal_frame {
    uint64_t return_address, flags, link;
    stack_t other_stack; /* one of size 0 is refused, and the thread's own then stays */
    mcontext_t machine;
    uint64_t mask;
    char text[128];
};

gboolean gadgets_find(int memory_fd, uint64_t start, uint64_t end, struct gadgets *gadgets)
{
    static const char call_and_return[] = "\x0f\x05\xc3";
    static const char signal_return[] =
        "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"; /* mov $15, %rax; syscall */
    g_autofree char *code = g_malloc(MIN(end - start, LARGEST_CODE));
    ssize_t size = pread(memory_fd, code, MIN(end - start, LARGEST_CODE), (off_t)start);
    size = MAX(size, 0);
    const char *first = memmem(code, size, call_and_return, sizeof call_and_return - 1);
    const char *second = memmem(code, size, signal_return, sizeof signal_return - 1);
    if (first && second)
        *gadgets = (struct gadgets){start + (first - code), start + (second - code)};
    return first && second;
}

/* The kernel aborts a restartable sequence by where the thread resumes, which will be elsewhere. */
static void abort_sequence(struct loan *loan, int memory_fd)
{
    struct __ptrace_rseq_configuration area;
    struct rseq_cs sequence;
    uint64_t address;
    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, loan->tid, (void *)sizeof area, &area) > 0 &&
        pread(memory_fd, &address, sizeof address,
              (off_t)(area.rseq_abi_pointer + offsetof(struct rseq, rseq_cs))) > 0 &&
        pread(memory_fd, &sequence, sizeof sequence, (off_t)address) == sizeof sequence &&
        loan->registers.rip - sequence.start_ip < sequence.post_commit_offset)
        loan->registers.rip = sequence.abort_ip;
}

/* Gives the state the marks that rt_sigreturn wants, and returns its size with them. */
static size_t mark_vector_state(uint8_t *state)
{
    uint64_t features = ((const struct _xstate *)state)->xstate_hdr.xstate_bv | 3;
    uint32_t size = SMALLEST_VECTOR_STATE, length, offset, unused;
    for (unsigned feature = 2; feature < 64; feature++) {
        if (!(features >> feature & 1))
            continue;
        __cpuid_count(0xd, feature, length, offset, unused, unused);
        size = MAX(size, offset + length);
    }
    struct _fpx_sw_bytes marks = {
        FP_XSTATE_MAGIC1, size + FP_XSTATE_MAGIC2_SIZE, features, size, {0}};
    memcpy(state + sizeof(struct _fpstate) - sizeof marks, &marks, sizeof marks);
    memcpy(state + size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
    return marks.extended_size;
}

static mcontext_t machine_context(struct user_regs_struct at, uint64_t vector_state)
{
    /* rt_sigreturn restarts no call, so this one is wound back by hand. */
    if ((long)at.orig_rax >= 0 && -at.rax >= FIRST_RESTART && -at.rax <= LAST_RESTART) {
        at.rax = at.orig_rax;
        at.rip -= 2;
    }
    return (mcontext_t){{at.r8, at.r9, at.r10, at.r11, at.r12, at.r13, at.r14, at.r15, at.rdi,
                         at.rsi, at.rbp, at.rbx, at.rdx, at.rax, at.rcx, at.rsp, at.rip, at.eflags,
                         at.cs | at.ss << 48},
                        .fpregs = (fpregset_t)vector_state};
}

static bool write_frame(struct loan *loan, int memory_fd, const char *text)
{
    g_autofree uint8_t *state = g_memdup2(loan->vector_state, sizeof loan->vector_state);
    size_t size = mark_vector_state(state);
    uint64_t top = spare_stack_find(loan->tid, memory_fd, &loan->registers);
    if (!top) {
        errno = ENOSPC;
        return false;
    }
    uint64_t address = (top - size) & -(uint64_t)64;
    struct signal_frame frame = {loan->gadgets.signal_return,
                                 .machine = machine_context(loan->registers, address),
                                 .mask = loan->mask};
    g_strlcpy(frame.text, text, sizeof frame.text);
    /* A function starts with its return address just below a multiple of 16. */
    loan->frame = ((address - sizeof frame) & -(uint64_t)16) - sizeof(uint64_t);
    loan->text = loan->frame + offsetof(struct signal_frame, text);
    return pwrite(memory_fd, state, size, (off_t)address) == (ssize_t)size &&
           pwrite(memory_fd, &frame, sizeof frame, (off_t)loan->frame) == sizeof frame;
}

static bool aim(const struct loan *loan, uint64_t code, long number, const uint64_t arguments[6])
{
    struct user_regs_struct at = loan->registers;
    at.rip = code;
    at.rsp = loan->frame;
    at.eflags &= ~DIRECTION_AND_TRAP_FLAGS;
    at.orig_rax = -1;
    at.rax = number;
    at.rdi = arguments[0];
    at.rsi = arguments[1];
    at.rdx = arguments[2];
    at.r10 = arguments[3];
    at.r8 = arguments[4];
    at.r9 = arguments[5];
    return ptrace(PTRACE_SETREGS, loan->tid, NULL, &at) == 0;
}

struct loan *loan_new(int tid, int memory_fd, struct gadgets gadgets, const char *text,
                      GError **error)
{
    /* A fault that is blocked would take the program's handler away. */
    const uint64_t most = ~(1ULL << (SIGSEGV - 1) | 1ULL << (SIGBUS - 1) | 1ULL << (SIGILL - 1) |
                            1ULL << (SIGSYS - 1));
    struct loan *loan = g_aligned_alloc0(1, sizeof *loan, _Alignof(struct loan));
    loan->tid = tid;
    loan->gadgets = gadgets;
    loan->vectors = (struct iovec){loan->vector_state, sizeof loan->vector_state - 64};
    bool is_read = ptrace(PTRACE_GETREGS, tid, NULL, &loan->registers) == 0 &&
                   ptrace(PTRACE_GETREGSET, tid, (void *)NT_X86_XSTATE, &loan->vectors) == 0 &&
                   ptrace(PTRACE_GETSIGMASK, tid, (void *)sizeof loan->mask, &loan->mask) == 0;
    if (is_read)
        abort_sequence(loan, memory_fd);
    if (!is_read || !write_frame(loan, memory_fd, text) ||
        !aim(loan, gadgets.call_and_return, SYS_getpid, LOAN_ARGUMENTS(0))) {
        if (errno == ENOSPC)
            fail(error, ERROR_BUSY, "its thread %d has no stack to spare; try again", tid);
        else
            fail_errno(error, "cannot borrow its thread %d", tid);
        g_aligned_free(loan);
        return NULL;
    }
    ptrace(PTRACE_SETSIGMASK, tid, (void *)sizeof most, &(uint64_t){most | loan->mask});
    return loan;
}

void loan_free(struct loan *loan)
{
    if (tracee_halt(loan->tid) == TRACEE_HALTED) {
        ptrace(PTRACE_SETSIGMASK, loan->tid, (void *)sizeof loan->mask, &loan->mask);
        ptrace(PTRACE_SETREGSET, loan->tid, (void *)NT_X86_XSTATE, &loan->vectors);
        ptrace(PTRACE_SETREGS, loan->tid, NULL, &loan->registers);
    }
    g_aligned_free(loan);
}

uint64_t loan_text(const struct loan *loan)
{
    return loan->text;
}

int loan_tid(const struct loan *loan)
{
    return loan->tid;
}

static gboolean run_through_call(const struct loan *loan, struct user_regs_struct *after,
                                 GError **error)
{
    enum tracee_stop stop = tracee_run_to_call(loan->tid);
    if (stop == TRACEE_AT_CALL)
        stop = tracee_run_to_call(loan->tid);
    if (stop == TRACEE_AT_CALL && ptrace(PTRACE_GETREGS, loan->tid, NULL, after) == 0)
        return TRUE;
    if (stop == TRACEE_FAULTED)
        return fail(error, ERROR_FAILED, "our code faulted in it, and was called off");
    return stop == TRACEE_LATE ? fail(error, ERROR_FAILED, "it does not run: it may be frozen")
                               : fail(error, ERROR_GONE, "it has ended");
}

gboolean loan_system_call(struct loan *loan, const char *what, long number,
                          const uint64_t arguments[6], uint64_t *result, GError **error)
{
    struct user_regs_struct after = {0};
    if (!aim(loan, loan->gadgets.call_and_return, number, arguments))
        return fail(error, ERROR_GONE, "it has ended");
    if (!run_through_call(loan, &after, error))
        return FALSE;
    *result = after.rax;
    errno = (int)-after.rax;
    return -after.rax >= PAGE_SIZE || !after.rax || fail_errno(error, "it cannot %s", what);
}

gboolean loan_fork(struct loan *loan, int memory_fd, uint64_t pid_address, uint64_t *pid,
                   GError **error)
{
    struct user_regs_struct at = {.rip = loan->gadgets.call_and_return,
                                  .rax = SYS_exit_group,
                                  .orig_rax = -1,
                                  .cs = loan->registers.cs,
                                  .ss = loan->registers.ss};
    struct signal_frame frame = {loan->gadgets.signal_return, .machine = machine_context(at, 0),
                                 .mask = UINT64_MAX};
    uint64_t stack = loan->frame - sizeof frame;
    if (pwrite(memory_fd, &frame, sizeof frame, (off_t)stack) != sizeof frame)
        return fail_errno(error, "cannot write to its stack");
    return loan_system_call(loan, "fork", SYS_clone,
                            LOAN_ARGUMENTS(LOAN_FORK_FLAGS, stack, pid_address), pid, error);
}

gboolean loan_call(struct loan *loan, uint64_t function, const uint64_t arguments[6],
                   int64_t *result, GError **error)
{
    if (!aim(loan, function, 0, arguments))
        return fail(error, ERROR_GONE, "it has ended");
    struct user_regs_struct after = {0};
    for (int calls = 0; calls < MOST_CALLS; calls++) {
        if (!run_through_call(loan, &after, error))
            return FALSE;
        *result = (int64_t)after.rsi;
        if (after.orig_rax == SYS_close && (int)after.rdi == ATTACH_DONE)
            return TRUE;
    }
    return fail(error, ERROR_FAILED, "our code does not end in it, and was called off");
}
