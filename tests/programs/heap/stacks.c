/* Allocates on stacks that are hard to walk. */
#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "case.h"

enum {
    SMALL_STACK = 16 * 1024,
    PAGE = 4096
};

SITE(site, malloc(100))

#define CALLER(name, call)                                                                         \
    FRAME void name(void)                                                                          \
    {                                                                                              \
        call;                                                                                      \
        NO_TAIL_CALL();                                                                            \
    }

CALLER(inner, site())
CALLER(middle, inner())
CALLER(left, middle())
CALLER(right, middle())

/* The stacks have the same depth and addresses, and differ in one outer frame only. */
CALLER(twins, for (int i = 0; i < 3; i++)(left(), right()))

static inline __attribute__((always_inline)) void inlined(void)
{
    site();
}

CALLER(inlining, inlined())

FRAME void with_alloca(size_t size)
{
    KEEP(alloca(size));
    inner();
    NO_TAIL_CALL();
}

/* gcc describes this frame with a DWARF expression, not with a register and an offset. */
FRAME void realigned(size_t size)
{
    _Alignas(256) char aligned[256];
    KEEP(aligned);
    with_alloca(size + !KEEP(alloca(size)));
    NO_TAIL_CALL();
}

CALLER(moving_frames, for (size_t size = 16; size <= 4096; size *= 4) realigned(size))

FRAME void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        site();
    NO_TAIL_CALL();
}

CALLER(recursion, for (char **depth = arguments; *depth; depth++) recurse(atoi(*depth)))

static jmp_buf landing;

CALLER(jumper, (site(), longjmp(landing, 1)))
CALLER(abandoned, jumper())

FRAME void after_longjmp(void)
{
    if (!setjmp(landing))
        abandoned();
    middle();
    NO_TAIL_CALL();
}

/* Has a page on either side that faults, so neither overflow nor reading past the top can pass. */
static stack_t guarded_stack(size_t size)
{
    char *start = mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(start + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = start + PAGE, .ss_size = size};
}

static ucontext_t scheduler, task;

CALLER(coroutine, (inner(), swapcontext(&task, &scheduler), inner()))

FRAME void contexts(void)
{
    getcontext(&task);
    task.uc_stack = guarded_stack(SMALL_STACK);
    task.uc_link = &scheduler;
    makecontext(&task, coroutine, 0);
    swapcontext(&scheduler, &task);
    middle();
    swapcontext(&scheduler, &task);
    CHECK(munmap(task.uc_stack.ss_sp, SMALL_STACK) == 0);
    middle();
    NO_TAIL_CALL();
}

static volatile sig_atomic_t signals_handled;

FRAME void handler(int number)
{
    site();
    signals_handled++;
}

static void handle(int number, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

CALLER(interrupted, raise(SIGUSR1))
CALLER(raised_signal, (handle(SIGUSR1, 0), interrupted()))

FRAME void alternate_stack(void)
{
    stack_t stack = guarded_stack(2 * SMALL_STACK);
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle(SIGUSR1, SA_ONSTACK);
    interrupted();
    NO_TAIL_CALL();
}

CALLER(leaf, KEEP(alloca(signals_handled + 1)))

/* Signals arrive at any instruction, those of prologues and epilogues too. */
FRAME void timer_signals(void)
{
    handle(SIGALRM, 0);
    while (signals_handled < 300) {
        int seen = signals_handled;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
        while (seen == signals_handled)
            leaf();
    }
}

FRAME void *thread_function(void *unused)
{
    inner();
    return KEEP(unused);
}

static void small_thread(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, thread_function, NULL) == 0);
    pthread_join(thread, NULL);
}

FRAME void generated_code(void)
{
    static const unsigned char code[] = {
        0x55,                         /* push %rbp */
        0xbd, 0x08, 0x00, 0x00, 0x00, /* mov $8, %ebp: nothing that could be followed */
        0xff, 0xd7,                   /* call *%rdi */
        0x5d,                         /* pop %rbp */
        0xc3,                         /* ret */
    };
    void *page = memcpy(guarded_stack(PAGE).ss_sp, code, sizeof code);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void (*)(void)))page)(inner);
    middle();
    NO_TAIL_CALL();
}

SCENARIOS(twins, inlining, moving_frames, recursion, after_longjmp, contexts, raised_signal,
          alternate_stack, timer_signals, small_thread, generated_code)
