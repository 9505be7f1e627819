/* Programs that are running when proclens comes. */
#include <dlfcn.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

/* musl has none of these. */
#pragma weak getcontext
#pragma weak makecontext
#pragma weak swapcontext

#include "case.h"

SITE(site_before, malloc(3 << 20))
SITE(site_kept, malloc(1000))
SITE(site_freed, calloc(10, 100))
SITE(site_by_pointer, malloc(500))
SITE(site_in_child, malloc(777))

static void (*volatile release)(void *) = free;

static void load_and_call(const char *path)
{
    void *plugin = dlopen(path, RTLD_LAZY);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "enter"))();
}

/* Its arguments are a plugin that it loads at once, and one that it loads under proclens. */
FRAME void counted(void)
{
    void *early = arguments[0] ? dlopen(arguments[0], RTLD_NOW) : NULL;
    void *old[2] = {memset(site_before(), 1, 3 << 20), site_before()};
    meet_test();
    free(old[1]);
    for (int i = 0; i < 100; i++) {
        site_kept();
        free(site_freed());
        release(site_by_pointer());
    }
    for (int i = 0; early && i < 2; i++)
        load_and_call(arguments[i]);
    meet_test();
    CHECK(release == free && dlsym(RTLD_DEFAULT, "malloc") == malloc);
    meet_test();
}

FRAME void forking(void)
{
    meet_test();
    if (fork() == 0) {
        site_in_child();
        meet_test();
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

FRAME void executing(void)
{
    meet_test();
    site_kept();
    execlp("cat", "cat", NULL);
}

/* Its arguments are the number of a call, and the filter's answer to it. */
static void install_filter(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, strtoul(arguments[0], NULL, 0), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, strtoul(arguments[1], NULL, 0)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps}) ==
          0);
}

FRAME void filtered(void)
{
    install_filter();
    forking();
}

FRAME void filtered_later(void)
{
    meet_test();
    site_kept();
    install_filter();
    meet_test();
}

static void *meet_in_thread(void *unused)
{
    meet_test();
    _exit(0);
    return unused;
}

static void await_input(void)
{
    poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
}

/* It sleeps on a stack that is too small for a signal's frame, just above other data. */
FRAME void coroutine(void)
{
    static char memory[65536];
    static ucontext_t outer, inner;
    const size_t size = 1024;
    poll(NULL, 0, 0);
    getcontext(&inner);
    inner.uc_stack = (stack_t){memory + sizeof memory - size, 0, size};
    inner.uc_link = &outer;
    makecontext(&inner, await_input, 0);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    swapcontext(&outer, &inner);
    for (size_t i = 0; i < sizeof memory - size; i++)
        CHECK(!memory[i]);
}

static void *sleep_with_own_descriptors(void *ready)
{
    CHECK(unshare(CLONE_FILES) == 0);
    pthread_barrier_wait(ready);
    pause();
    return NULL;
}

/* The number that the sleeper would give to a new descriptor is that of the other's file. */
FRAME void own_descriptors(void)
{
    pthread_barrier_t ready;
    pthread_barrier_init(&ready, NULL, 2);
    CHECK(pthread_create(&(pthread_t){0}, NULL, sleep_with_own_descriptors, &ready) == 0);
    pthread_barrier_wait(&ready);
    FILE *file = tmpfile();
    meet_test();
    CHECK(file && lseek(fileno(file), 0, SEEK_END) == 0);
}

FRAME void pending_signal(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    raise(SIGSYS);
    meet_test();
    CHECK(sigpending(&signals) == 0 && sigismember(&signals, SIGSYS));
}

FRAME void main_thread_gone(void)
{
    CHECK(pthread_create(&(pthread_t){0}, NULL, meet_in_thread, NULL) == 0);
    pthread_exit(NULL);
}

static sigjmp_buf landing;

static void jump_out(int signal)
{
    siglongjmp(landing, signal);
}

/* posix_memalign faults as it stores its result, when the allocator holds no lock any more. */
FRAME void jumping(void)
{
    void **nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int (*volatile allocate_at)(void **, size_t, size_t);
    signal(SIGSEGV, jump_out);
    meet_test();
    allocate_at = posix_memalign;
    if (!sigsetjmp(landing, 1))
        CHECK(allocate_at(nowhere, 64, 64) < 0);
    meet_test();
    site_kept();
    meet_test();
}

static sem_t turn;

static void *allocate_in_turn(void *unused)
{
    sem_wait(&turn);
    site_kept();
    return unused;
}

static int allocate_under_lock(struct dl_phdr_info *file, size_t size, void *unused)
{
    char byte;
    meet_test();
    sem_post(&turn);
    /* meet_test() would allocate. */
    CHECK(write(STDOUT_FILENO, "1\n", 2) == 2 && read(STDIN_FILENO, &byte, 1) >= 0);
    free(site_freed());
    meet_test();
    return file && size && !unused;
}

/* Like dlclose, it calls the allocator under the loader's lock. Another thread comes first. */
FRAME void holding_the_loader(void)
{
    pthread_t thread;
    CHECK(!sem_init(&turn, 0, 0) && !pthread_create(&thread, NULL, allocate_in_turn, NULL));
    dl_iterate_phdr(allocate_under_lock, NULL);
    pthread_join(thread, NULL);
}

static int keep_lock(struct dl_phdr_info *file, size_t size, void *unused)
{
    sem_post(&turn);
    pause();
    return file && size && !unused;
}

static void *lock_the_loader(void *unused)
{
    dl_iterate_phdr(keep_lock, NULL);
    return unused;
}

FRAME void forking_while_locked(void)
{
    CHECK(!sem_init(&turn, 0, 0) && !pthread_create(&(pthread_t){0}, NULL, lock_the_loader, NULL));
    sem_wait(&turn);
    forking();
    _exit(0);
}

FRAME void writing(void)
{
    static char text[1 << 20];
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    CHECK(write(STDOUT_FILENO, text, sizeof text) == sizeof text);
}

static atomic_bool is_over;
static atomic_long ticks;
static _Atomic(long *) shared[64];

static void pass_block(unsigned long long *seed)
{
    size_t count = 2 + random_below(seed, random_below(seed, 50) ? 100 : 40000);
    long *block = random_below(seed, 2) ? malloc(count * sizeof *block)
                                        : realloc(calloc(1, 8), count * sizeof *block);
    block[0] = block[count - 1] = (long)count;
    block = atomic_exchange(&shared[random_below(seed, COUNT(shared))], block);
    CHECK(!block || block[block[0] - 1] == block[0]);
    free(block);
}

static void *allocate(void *unused)
{
    for (unsigned long long seed = gettid(); !is_over;) {
        errno = 1234;
        pass_block(&seed);
        CHECK(errno == 1234);
    }
    return unused;
}

/* What it has in vector registers must outlast any visit. */
static void *calculate(void *unused)
{
    typedef double vector __attribute__((vector_size(32)));
    while (!is_over) {
        vector sum = {0, 1, 2, 3};
        for (int i = 0; i < 1000000; i++)
            sum += (vector){1, 2, 3, 4};
        CHECK(sum[0] == 1e6 && sum[1] == 2e6 + 1 && sum[2] == 3e6 + 2 && sum[3] == 4e6 + 3);
    }
    return unused;
}

static void *load(void *unused)
{
    while (!is_over) {
        void *plugin = dlopen(arguments[0], RTLD_LAZY);
        CHECK(plugin && dlclose(plugin) == 0);
    }
    return unused;
}

static void *live_briefly(void *unused)
{
    unsigned long long seed = gettid();
    pass_block(&seed);
    return unused;
}

static void *start_others(void *unused)
{
    for (int round = 0, status; !is_over; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, live_briefly, NULL) == 0 &&
              !pthread_join(thread, NULL));
        pid_t child = round % 50 ? -1 : fork();
        if (child == 0)
            _exit(!KEEP(malloc(10)));
        CHECK(child < 0 || (waitpid(child, &status, 0) == child && status == 0));
        usleep(500);
    }
    return unused;
}

/* Any EINTR would be proclens's doing. The kernel forces one if proclens dies just then. */
static void *wait_in_calls(void *unused)
{
    bool is_strict = !arguments[1];
    for (int fd = epoll_create1(0); !is_over;) {
        CHECK(epoll_wait(fd, &(struct epoll_event){0}, 1, 2) == 0 || !is_strict);
        CHECK(poll(NULL, 0, 1) == 0 && usleep(1000) == 0);
    }
    return unused;
}

static void on_tick(int signal)
{
    ticks += signal == SIGALRM;
}

static void *allocate_under_signals(void *unused)
{
    sigset_t mask, after;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigdelset(&mask, SIGALRM);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    allocate(NULL);
    pthread_sigmask(SIG_BLOCK, NULL, &after);
    CHECK(ticks && sigismember(&after, SIGUSR1) && !sigismember(&after, SIGUSR2));
    return unused;
}

static void run_until_told(void *(*const *work)(void *), size_t count)
{
    pthread_t threads[count];
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work[i], NULL) == 0);
    meet_test();
    is_over = true;
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

FRAME void busy(void)
{
    static void *(*const work[])(void *) = {allocate, allocate_under_signals, calculate,
                                            load,     start_others,           wait_in_calls};
    run_until_told(work, COUNT(work));
}

/* No thread of these is asleep in a call that restarts, so a running one is borrowed. */
FRAME void calculating(void)
{
    run_until_told((void *(*const[])(void *)){calculate}, 1);
}

FRAME void allocating(void)
{
    run_until_told((void *(*const[])(void *)){allocate_under_signals}, 1);
}

FRAME void loading(void)
{
    run_until_told((void *(*const[])(void *)){load}, 1);
}

FRAME void waiting(void)
{
    run_until_told((void *(*const[])(void *)){wait_in_calls}, 1);
}

SCENARIOS(counted, forking, executing, filtered, filtered_later, coroutine, own_descriptors,
          pending_signal, main_thread_gone, jumping, holding_the_loader, forking_while_locked,
          writing, busy, calculating, allocating, loading, waiting)
