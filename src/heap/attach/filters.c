#include "heap/attach/filters.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "heap/attach/loan.h"
#include "probe/huge_pages.h"
#include "probe/launch.h"
#include "wire/heap_attach.h"

#define SOMEWHERE 0x7f0000000000
#define WRITABLE (PROT_READ | PROT_WRITE)
#define SOCKET_KIND (SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

enum call_need {
    NEEDED,
    TRIED, /* it may fail with an error */
    FOR_CHILDREN,
};

#define CALL(name, need, ...)                                                                      \
    {                                                                                              \
#name, SYS_##name, need,                                                                   \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* With the arguments that filters look at. */
static const struct call {
    const char *name;
    int number;
    enum call_need need;
    uint64_t arguments[6];
} calls[] = {
    CALL(memfd_create, NEEDED, SOMEWHERE, MFD_CLOEXEC),
    CALL(mmap, NEEDED, 0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, 3),
    CALL(mmap, NEEDED, SOMEWHERE, 4096, WRITABLE, MAP_PRIVATE | MAP_FIXED, 3),
    CALL(mmap, NEEDED, 0, 4096, WRITABLE, MAP_SHARED | MAP_NORESERVE, 3),
    CALL(mmap, NEEDED, 0, 4096, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1),
    CALL(mremap, NEEDED, SOMEWHERE, 0, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, SOMEWHERE),
    CALL(munmap, NEEDED, SOMEWHERE, 4096),
    CALL(madvise, NEEDED, SOMEWHERE, 4096, MADV_WIPEONFORK),
    CALL(madvise, TRIED, SOMEWHERE, 4096, MADV_DONTNEED),
    CALL(madvise, TRIED, SOMEWHERE, 4096, MADV_DONTFORK),
    CALL(madvise, TRIED, SOMEWHERE, 4096, MADV_DONTDUMP),
    CALL(madvise, TRIED, SOMEWHERE, 4096, MADV_HUGEPAGE),
    CALL(madvise, TRIED, SOMEWHERE, 4096, MADV_NOHUGEPAGE),
    CALL(madvise, TRIED, SOMEWHERE, 4096, MADV_POPULATE_READ),
    CALL(madvise, TRIED, SOMEWHERE, 4096, ADVICE_COLLAPSE),
    CALL(socketpair, NEEDED, AF_UNIX, SOCKET_KIND, 0, SOMEWHERE),
    CALL(recvmsg, NEEDED, 3, SOMEWHERE, MSG_CMSG_CLOEXEC),
    CALL(close, NEEDED, ATTACH_DONE),
    CALL(brk, NEEDED, 0),
    CALL(futex, NEEDED, SOMEWHERE, FUTEX_WAIT),
    CALL(futex, NEEDED, SOMEWHERE, FUTEX_WAKE),
    CALL(rt_sigprocmask, NEEDED, SIG_BLOCK, SOMEWHERE, 0, 8),
    CALL(rt_sigreturn, NEEDED, 0),
    CALL(restart_syscall, NEEDED, 0),
    CALL(gettid, NEEDED, 0),
    CALL(getpid, TRIED, 0),
    CALL(clock_gettime, TRIED, CLOCK_MONOTONIC, SOMEWHERE),
    CALL(nanosleep, TRIED, SOMEWHERE),
    CALL(membarrier, TRIED, MEMBARRIER_CMD_PRIVATE_EXPEDITED),
    CALL(prlimit64, TRIED, 0, RLIMIT_AS, 0, SOMEWHERE),
    CALL(socket, FOR_CHILDREN, AF_UNIX, SOCKET_KIND),
    CALL(connect, FOR_CHILDREN, 3, SOMEWHERE, 32),
    CALL(sendto, FOR_CHILDREN, 3, SOMEWHERE, 40, MSG_NOSIGNAL),
    CALL(ppoll, FOR_CHILDREN, SOMEWHERE, 1, SOMEWHERE),
};

static const struct call forking_calls[] = {
    CALL(clone, NEEDED, LOAN_FORK_FLAGS, SOMEWHERE, SOMEWHERE),
    CALL(wait4, NEEDED, 2, 0, __WALL | WNOHANG),
    CALL(wait4, NEEDED, 2, 0, __WCLONE | WNOHANG),
    CALL(close_range, TRIED, 0, UINT_MAX, CLOSE_RANGE_UNSHARE),
    CALL(rt_sigreturn, NEEDED, 0),
    CALL(getpid, TRIED, 0),
};

struct filters {
    GPtrArray *programs; /* each a GArray of struct sock_filter, which the kernel has checked */
};

bool filters_are_readable(void)
{
    return !launch_filter_ignores_setuid() && prctl(PR_GET_SECCOMP) == 0;
}

struct filters *filters_read(int tid)
{
    OWNED(filters) filters = g_new(struct filters, 1);
    filters->programs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (long index = 0;; index++) {
        GArray *program = g_array_new(FALSE, TRUE, sizeof(struct sock_filter));
        g_ptr_array_add(filters->programs, g_array_set_size(program, BPF_MAXINSNS));
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (void *)index, program->data);
        g_array_set_size(program, MAX(length, 0));
        if (length < 0)
            return errno == ENOENT ? g_steal_pointer(&filters) : NULL;
    }
}

void filters_free(struct filters *filters)
{
    g_ptr_array_unref(filters->programs);
    g_free(filters);
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    const uint32_t results[16] = {
        [BPF_ADD >> 4] = a + b,         [BPF_SUB >> 4] = a - b,       [BPF_MUL >> 4] = a * b,
        [BPF_DIV >> 4] = b ? a / b : 0, [BPF_OR >> 4] = a | b,        [BPF_AND >> 4] = a & b,
        [BPF_LSH >> 4] = a << b % 32,   [BPF_RSH >> 4] = a >> b % 32, [BPF_NEG >> 4] = -a,
        [BPF_XOR >> 4] = a ^ b,
    };
    return results[operation >> 4];
}

static uint32_t jump_length(const struct sock_filter *step, uint32_t a, uint32_t b)
{
    const bool holds[16] = {[BPF_JEQ >> 4] = a == b,
                            [BPF_JGT >> 4] = a > b,
                            [BPF_JGE >> 4] = a >= b,
                            [BPF_JSET >> 4] = a & b};
    return BPF_OP(step->code) == BPF_JA     ? step->k
           : holds[BPF_OP(step->code) >> 4] ? step->jt
                                            : step->jf;
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *call,
                     const uint32_t *memory)
{
    uint32_t word = BPF_MODE(step->code) == BPF_LEN ? sizeof *call : step->k;
    if (BPF_MODE(step->code) == BPF_ABS)
        memcpy(&word, (const char *)call + step->k % sizeof *call, sizeof word);
    return BPF_MODE(step->code) == BPF_MEM ? memory[step->k % BPF_MEMWORDS] : word;
}

/* Classic BPF. No library that we have runs it on anything but packets. */
static uint32_t run(const GArray *program, const struct seccomp_data *call)
{
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0; at < program->len; at++) {
        const struct sock_filter *step = &g_array_index(program, struct sock_filter, at);
        unsigned class = BPF_CLASS(step->code);
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
        if (class == BPF_RET)
            return BPF_RVAL(step->code) == BPF_A ? a : step->k;
        if (class == BPF_LD || class == BPF_LDX)
            *(class == BPF_LD ? &a : &x) = load(step, call, memory);
        else if (class == BPF_ST || class == BPF_STX)
            memory[step->k % BPF_MEMWORDS] = class == BPF_ST ? a : x;
        else if (class == BPF_ALU)
            a = calculate(BPF_OP(step->code), a, operand);
        else if (class == BPF_JMP)
            at += jump_length(step, a, operand);
        else if (BPF_MISCOP(step->code) == BPF_TAX)
            x = a;
        else
            a = x;
    }
    return SECCOMP_RET_ALLOW;
}

static bool may_make(const struct filters *filters, const struct call *call)
{
    struct seccomp_data data = {call->number, AUDIT_ARCH_X86_64, SOMEWHERE, {0}};
    memcpy(data.args, call->arguments, sizeof data.args);
    for (size_t i = 0; i < filters->programs->len; i++) {
        uint32_t action = run(filters->programs->pdata[i], &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
            (action != SECCOMP_RET_ERRNO || call->need == NEEDED))
            return false;
    }
    return true;
}

static const char *find_refused(const struct filters *filters, bool for_children)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if ((calls[i].need == FOR_CHILDREN) == for_children && !may_make(filters, &calls[i]))
            return calls[i].name;
    return NULL;
}

const char *filters_find_obstacle(const struct filters *filters)
{
    return find_refused(filters, false);
}

bool filters_allow_connecting(const struct filters *filters)
{
    return !find_refused(filters, true);
}

bool filters_allow_forking(const struct filters *filters)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forking_calls); i++)
        if (!may_make(filters, &forking_calls[i]))
            return false;
    return true;
}
