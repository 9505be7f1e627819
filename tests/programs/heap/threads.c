/* Threads that allocate at the same time. */
#include <pthread.h>
#include <stdatomic.h>

#include "case.h"

enum {
    THREAD_COUNT = 8,
    SLOT_COUNT = 64,
    ROUNDS = 100000,
    SIZE = 48
};

static pthread_barrier_t barrier;

static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREAD_COUNT];
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    for (long i = 0; i < THREAD_COUNT; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
}

SITE(site_traded, malloc(SIZE))
SITE(site_kept, malloc(SIZE))

FRAME void *site_resized(void *block)
{
    return KEEP(realloc(block, 20 * SIZE));
}

/* A kept block takes an address that another thread has just freed. If that free were recorded
 * late, it would erase the kept block. */
static void *trade(void *number)
{
    static void *_Atomic slots[SLOT_COUNT];
    unsigned long long state = (long)number;
    for (int round = 0; round < ROUNDS; round++) {
        void *taken = atomic_exchange(&slots[random_below(&state, SLOT_COUNT)], site_traded());
        free(round % 4 ? taken : site_resized(taken));
        if (round % 10 == 0)
            site_kept();
    }
    if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD)
        for (int i = 0; i < SLOT_COUNT; i++)
            free(slots[i]);
    return NULL;
}

static void trading(void)
{
    run_threads(trade);
}

SITE(site_summit, malloc(1000))
SITE(site_foothill, malloc(1000))

static void hold_together(void *(*site)(void), int count)
{
    void *blocks[count];
    for (int i = 0; i < count; i++)
        blocks[i] = site();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < count; i++)
        free(blocks[i]);
    pthread_barrier_wait(&barrier);
}

static void *climb(void *unused)
{
    hold_together(site_foothill, 4000);
    hold_together(site_summit, 5000);
    hold_together(site_foothill, 4000);
    return unused;
}

static void summit(void)
{
    run_threads(climb);
}

static void *leak_once(void *unused)
{
    return KEEP(site_kept());
}

static void short_lived(void)
{
    for (int i = 0; i < 500; i++)
        run_threads(leak_once);
}

SCENARIOS(trading, summit, short_lived)
