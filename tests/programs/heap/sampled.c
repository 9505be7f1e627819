/* Patterns whose totals are known, for sampling to estimate. It meets the test on stdin. */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

#define ALLOCATES(name, call)                                                                      \
    FRAME void *name(void *old)                                                                    \
    {                                                                                              \
        return KEEP(call);                                                                         \
    }
#define ROUNDS 100000

ALLOCATES(site_small, malloc(24))
ALLOCATES(site_tick, malloc(96))
ALLOCATES(site_tock, malloc(4000))
ALLOCATES(site_large, malloc(6000))
ALLOCATES(site_zeroed, calloc(10, 30))
ALLOCATES(site_aligned, aligned_alloc(64, 256))
ALLOCATES(site_grown, realloc(old, 500))
ALLOCATES(site_kept, memset(malloc(200), 1, 200))
ALLOCATES(site_huge, malloc(1 << 20))

static void *churn(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        free(site_small(NULL));
        free(site_large(NULL));
        free(site_zeroed(NULL));
        free(site_aligned(NULL));
    }
    /* The period is the test's rate. */
    for (int i = 0; i < ROUNDS; i++) {
        void *tick = site_tick(NULL), *tock = site_tock(NULL);
        free(tock);
        free(site_grown(tick));
    }
    return unused;
}

static void patterns(void)
{
    pthread_t other;
    pthread_create(&other, NULL, churn, NULL);
    churn(NULL);
    pthread_join(other, NULL);
    for (int i = 0; i < ROUNDS; i++)
        site_kept(NULL);
    site_huge(NULL);
}

/* Each round's blocks lie at addresses that no block had before. */
static void wander(void)
{
    for (int i = 0; i < 2000; i++) {
        void *blocks[50];
        for (int k = 0; k < 50; k++)
            blocks[k] = site_tock(NULL);
        for (int k = 0; k < 50; k++)
            free(blocks[k]);
        if (sbrk(1 << 20) == (void *)-1)
            exit(1);
        free(KEEP(malloc(120000)));
    }
}

static void meet(void)
{
    char line[8];
    dprintf(1, "%d\n", getpid());
    if (read(0, line, sizeof line) <= 0)
        exit(0);
}

int main(int count, char **words)
{
    if (strcmp(words[1], "wander") == 0)
        for (;; wander())
            meet();
    if (strcmp(words[1], "meet") == 0)
        for (;; patterns())
            meet();
    if (strcmp(words[1], "family") == 0) {
        if (fork() == 0) {
            site_huge(NULL);
            patterns();
            _exit(0);
        }
        wait(NULL);
        execl(words[0], words[0], "once", NULL);
    }
    feclearexcept(FE_ALL_EXCEPT);
    patterns();
    return fetestexcept(FE_ALL_EXCEPT) != 0;
}
