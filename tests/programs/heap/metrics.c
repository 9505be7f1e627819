/* Sequences whose peak, temporary blocks, sizes and history are known. */
#include <pthread.h>

#include "case.h"

SIZED_SITE(site_a)
SIZED_SITE(site_b)
SIZED_SITE(site_c)

FRAME void *site_resize(void *block, size_t size)
{
    return KEEP(realloc(block, size));
}

FRAME void *left(size_t size)
{
    return KEEP(site_a(size));
}

FRAME void *right(size_t size)
{
    return KEEP(site_a(size));
}

/* The second of three summits is the highest, by one byte. */
static void summits(void)
{
    void *base = left(1000);
    free(site_b(500000));
    void *first = right(300000), *second = site_c(200001);
    free(first);
    free(second);
    free(site_b(500000));
    free(base);
}

static void resizes(void)
{
    site_a(1000);
    void *block = site_resize(site_b(400000), 600000);
    block = site_resize(block, 10);
    site_c(599989);
    free(block);
}

static void temporaries(void)
{
    for (int i = 0; i < 100; i++)
        free(site_a(10));
    for (int i = 0; i < 30; i++) {
        void *outer = site_b(20), *inner = site_c(30);
        free(i % 2 ? outer : inner);
        free(i % 2 ? inner : outer);
    }
}

static void *allocate_elsewhere(void *barrier)
{
    pthread_barrier_wait(barrier);
    site_b(20);
    pthread_barrier_wait(barrier);
    return NULL;
}

static void temporary_beside_a_thread(void)
{
    pthread_t thread;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, allocate_elsewhere, &barrier) == 0);
    void *block = site_a(10);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    free(block);
    pthread_join(thread, NULL);
}

/* Arguments: SIZE COUNT SIZE COUNT ... */
static void pairs(void)
{
    for (char **pair = arguments; *pair; pair += 2) {
        size_t size = atol(pair[0]);
        for (long left = atol(pair[1]); left > 0; left--)
            free(site_a(size));
    }
}

static void pairs_then_wait(void)
{
    pairs();
    meet_test();
}

static void phases(void)
{
    void *first = site_a(3000000);
    meet_test();
    void *second = site_b(5000000);
    meet_test();
    free(first);
    site_c(1000000);
    meet_test();
    free(second);
}

SCENARIOS(summits, resizes, temporaries, temporary_beside_a_thread, pairs, pairs_then_wait, phases)
