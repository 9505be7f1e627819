/* Each scenario builds a state of memory, and meets the test in it. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "../heap/case.h"

#define MIB ((size_t)1 << 20)
#define PAGE 4096

SIZED_SITE(site_large)
SIZED_SITE(site_small)
SIZED_SITE(site_freed)
SIZED_SITE(site_parent)
SIZED_SITE(site_child)
SIZED_SITE(site_leak)
SITE(site_mapped, mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

static void *touched(void *block, size_t size)
{
    return KEEP(memset(block, 1, size));
}

static void barely_touched(void)
{
    touched(site_large(1024 * MIB), MIB);
    meet_test();
}

/* The blocks are chained through their first word, so that no list of them takes memory. */
static void every_other_freed(void)
{
    void *doomed = NULL;
    for (size_t i = 0; i < 100 * MIB / 128; i++) {
        touched(site_small(64), 64);
        void **next = touched(site_freed(64), 64);
        *next = doomed;
        doomed = next;
    }
    for (void *next; doomed; doomed = next) {
        next = *(void **)doomed;
        free(doomed);
    }
    meet_test();
}

static void freed_below_a_live_block(void)
{
    enum {
        BLOCKS = 2048,
        SIZE = 16000
    };
    static void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = touched(site_freed(SIZE), SIZE);
    touched(site_small(SIZE), SIZE);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    meet_test();
    malloc_trim(0);
    meet_test();
}

char table_in_bss[4 * MIB] __attribute__((aligned(PAGE)));
static pthread_barrier_t all_set;

static void *deep_worker(void *name)
{
    char deep[MIB];
    pthread_setname_np(pthread_self(), name);
    touched(deep, sizeof deep);
    for (int i = 0; i < 64; i++)
        touched(site_small(64 * 1024), 64 * 1024);
    pthread_barrier_wait(&all_set);
    while (strcmp(name, "spinner") == 0)
        KEEP(name);
    pause();
    return NULL;
}

static void every_kind(void)
{
    pthread_t thread;
    pthread_barrier_init(&all_set, NULL, 3);
    CHECK(!pthread_create(&thread, NULL, deep_worker, "sleeper"));
    CHECK(!pthread_create(&thread, NULL, deep_worker, "spinner"));
    pthread_barrier_wait(&all_set);
    touched(site_large(48 * MIB), 48 * MIB);
    touched(table_in_bss, 3 * MIB);
    char *mapped = touched(site_mapped(), 2 * MIB);
    for (size_t i = 2 * MIB; i < 8 * MIB; i += PAGE)
        CHECK(!*(volatile char *)(mapped + i)); /* the zero page, which is in no RSS */
    int fd = memfd_create("scratch", 0);
    CHECK(!ftruncate(fd, 5 * MIB));
    touched(mmap(NULL, 5 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), 5 * MIB);
    meet_test();
}

SITE(site_break, sbrk(16 * MIB))

static void own_break(void)
{
    touched(site_small(100), 100);
    touched(site_break(), 16 * MIB);
    meet_test();
}

static void forked(void)
{
    for (int i = 0; i < 4096; i++)
        touched(site_parent(2000), 2000);
    if (fork() == 0) {
        for (int i = 0; i < 1024; i++)
            touched(site_child(1000), 1000);
        meet_test();
    }
    wait(NULL);
}

enum {
    CHURNERS = 4,
    HELD = 50000
};

static void *churn(void *seed)
{
    unsigned long long state = (uintptr_t)seed;
    void **held = calloc(HELD, sizeof *held);
    for (size_t i = 0;; i++) {
        void **slot = &held[i < HELD ? i : random_below(&state, HELD)];
        size_t size = 1 + random_below(&state, i % 16 ? 200 : 3000);
        if (i % 3 == 0) {
            *slot = KEEP(realloc(*slot, size));
        } else {
            free(*slot);
            *slot = site_small(size);
        }
        if (i % 1000 == 0)
            munmap(site_mapped(), 8 * MIB);
        if (i == HELD)
            pthread_barrier_wait(&all_set);
    }
    return NULL;
}

/* After each meeting it proves that it can still allocate. */
static void churning(void)
{
    pthread_t thread;
    pthread_barrier_init(&all_set, NULL, CHURNERS + 1);
    for (uintptr_t i = 0; i < CHURNERS; i++)
        CHECK(!pthread_create(&thread, NULL, churn, (void *)i));
    pthread_barrier_wait(&all_set);
    for (int i = 0; i < 1000; i++) {
        meet_test();
        for (int k = 0; k < 100000; k++)
            KEEP(site_freed(16));
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *read_forever(void *pipe_ends)
{
    char byte;
    CHECK(read(*(int *)pipe_ends, &byte, 1) == 1);
    return NULL;
}

static void *sleep_forever(void *unused)
{
    CHECK(nanosleep(&(struct timespec){.tv_sec = 1000}, NULL) == 0);
    return unused;
}

/* Prints the longest that a wait of one second took. */
static void in_system_calls(void)
{
    int ends[2], events = epoll_create1(0);
    pthread_t thread;
    CHECK(!pipe(ends) && !pthread_create(&thread, NULL, read_forever, ends));
    CHECK(!pthread_create(&thread, NULL, sleep_forever, NULL));
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    double longest = 0;
    for (int i = 0; i < 2; i++) {
        double start = now();
        CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, 1000) == 0);
        longest = now() - start > longest ? now() - start : longest;
    }
    dprintf(STDOUT_FILENO, "%f\n", longest);
}

static void leaking(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (;;) {
        touched(site_leak(20000), 20000);
        usleep(2000);
    }
}

static void replacing_itself(void)
{
    touched(site_parent(MIB), MIB);
    meet_test();
    execl("/proc/self/exe", "states", "barely_touched", NULL);
}

static void *allocate_and_meet(void *unused)
{
    touched(site_large(4 * MIB), 4 * MIB);
    usleep(100000);
    meet_test();
    return unused;
}

static void main_thread_gone(void)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, allocate_and_meet, NULL));
    pthread_exit(NULL);
}

/* Writes random words over the profiler's tables, and waits without allocating again. */
static void scribbling(void)
{
    unsigned long long state = strtoull(arguments[0], NULL, 10);
    for (int i = 0; i < 20000; i++)
        KEEP(site_small(1 + random_below(&state, 2000)));
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    uint32_t *start, *end;
    while (fgets(line, sizeof line, maps) && !strstr(line, "proclens-heap (deleted)"))
        continue;
    CHECK(sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2);
    char pid[16];
    int length = snprintf(pid, sizeof pid, "%d\n", getpid());
    for (uint32_t *word = start + 4; word < end; word++)
        if (*word && random_below(&state, 50) == 0)
            *word = random_below(&state, 2) ? random_below(&state, 1ULL << 32)
                                            : random_below(&state, 99);
    CHECK(write(STDOUT_FILENO, pid, length) == length);
    CHECK(read(STDIN_FILENO, line, 1) >= 0);
    _exit(0);
}

SCENARIOS(barely_touched, every_other_freed, freed_below_a_live_block, every_kind, own_break,
          forked, churning, in_system_calls, leaking, replacing_itself, main_thread_gone,
          scribbling)
