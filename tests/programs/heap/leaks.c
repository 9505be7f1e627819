/* Each function named lost_* loses its blocks, and each kept_* keeps them in a way of its own. The
 * argument says how the program ends, or "serve": grow at each line of input. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

struct node {
    struct node *volatile next;
    char payload[24];
};

void *volatile sink, *volatile interior, *volatile roomy, *volatile until_destructor;
struct node *volatile registry;
static __thread void *volatile local;
static volatile sig_atomic_t child_signals;
static pthread_barrier_t ready;

SITE static void lost_plain(void)
{
    sink = malloc(1000);
}

/* glibc's pointer to the top chunk is one to this block's last word. */
SITE static void lost_before_top(void)
{
    sink = malloc(100008);
}

SITE static struct node *lost_child(void)
{
    return calloc(1, 300);
}

SITE static void lost_parent(void)
{
    struct node *parent = sink = calloc(1, sizeof *parent);
    parent->next = lost_child();
}

SITE static void lost_cycle(void)
{
    struct node *first = sink = calloc(1, sizeof *first);
    first->next = calloc(1, sizeof *first);
    first->next->next = first;
}

SITE static void *lost_in_thread(void *unused)
{
    void *volatile on_stack = malloc(700);
    return on_stack ? unused : NULL;
}

SITE static void lost_in_freed_block(void)
{
    void *volatile *holder = calloc(1, 5000);
    holder[300] = malloc(900);
    free((void *)holder);
}

SITE static void kept_list(size_t count)
{
    while (count--) {
        struct node *node = calloc(1, sizeof *node);
        node->next = registry->next;
        registry->next = node;
    }
}

SITE static void kept_by_globals(void)
{
    registry = calloc(1, sizeof *registry);
    interior = (char *)calloc(1, 100) + 50;
    until_destructor = calloc(1, 10);
}

SITE static void kept_in_mapping(int flags, int advice)
{
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    madvise(page, 4096, advice);
    *page = calloc(1, 60);
}

SITE static void kept_in_slack(void)
{
    void **block = roomy = calloc(1, 130);
    block[malloc_usable_size(block) / sizeof *block - 1] = calloc(1, 70);
}

SITE static void *kept_by_thread(void *unused)
{
    void *volatile on_stack = calloc(1, 400);
    local = calloc(1, 500);
    pthread_barrier_wait(&ready);
    while (on_stack)
        pause();
    return unused;
}

SITE static void wipe_stack(void)
{
    char below[16384];
    explicit_bzero(below, sizeof below);
}

SITE static void *kept_in_vector_register(void *unused)
{
    unsigned long hidden = ~(unsigned long)calloc(1, 600);
    wipe_stack();
    pthread_barrier_wait(&ready);
    __asm__ volatile("not %0; movq %0, %%xmm9; xor %0, %0; 1: mov $34, %%eax; syscall; jmp 1b"
                     : "+r"(hidden)
                     :
                     : "rax", "rcx", "r11", "xmm9");
    return unused;
}

__attribute__((destructor)) static void lose_at_the_end(void)
{
    until_destructor = NULL;
}

static void count_signal(int number)
{
    child_signals += number == SIGCHLD;
}

static void start_threads(void)
{
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 3);
    pthread_create(&thread, NULL, kept_by_thread, NULL);
    pthread_create(&thread, NULL, kept_in_vector_register, NULL);
    pthread_barrier_wait(&ready);
    pthread_create(&thread, NULL, lost_in_thread, NULL);
    pthread_join(thread, NULL);
}

SITE static void lost_at_each_request(void)
{
    sink = memset(malloc(50000), 1, 50000);
    sink = NULL;
}

/* It answers 0 if it has seen any sign of a child. */
static void serve(void)
{
    signal(SIGCHLD, count_signal);
    char byte;
    do {
        kept_list(2000);
        lost_at_each_request();
        wipe_stack();
        bool has_child = waitpid(-1, NULL, WNOHANG) != -1 || errno != ECHILD;
        dprintf(STDOUT_FILENO, "%d\n", has_child || child_signals ? 0 : getpid());
    } while (read(STDIN_FILENO, &byte, 1) == 1);
}

static void forbid_forks(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps});
}

int main(int count, char **words)
{
    const char *ending = words[1];
    lost_plain();
    lost_parent();
    lost_cycle();
    kept_by_globals();
    kept_list(1000);
    kept_in_mapping(MAP_PRIVATE, MADV_NORMAL);
    kept_in_mapping(MAP_PRIVATE, MADV_DONTFORK);
    kept_in_mapping(MAP_PRIVATE, MADV_WIPEONFORK);
    kept_in_mapping(MAP_SHARED, MADV_NORMAL);
    kept_in_slack();
    if (count > 2)
        start_threads();
    lost_in_freed_block();
    lost_before_top();
    sink = NULL;
    wipe_stack();
    if (strcmp(ending, "confined") == 0)
        forbid_forks();
    if (strcmp(ending, "serve") == 0 || strcmp(ending, "confined") == 0)
        serve();
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    if (strcmp(ending, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(ending, "signal") == 0) {
        execl("/dev/null", "null", NULL);
        raise(SIGKILL);
    }
    return 0;
}
