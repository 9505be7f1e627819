/* Reports the blocks of its pools. It is C89 and C++, and meets the test on stdin. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proclens.h"

#define SITE static __attribute__((noinline))
#define BLOCKS 1000

SITE void site_request(char *pool, int index)
{
    proclens_pool_allocate(pool, "requests", pool + index * 16L, 10);
}

SITE void site_scratch(char *pool, int index)
{
    proclens_pool_allocate(pool + 1, "scratch", pool + index * 16L, 7);
}

SITE char *site_chunk(void)
{
    char *chunk = (char *)calloc(BLOCKS, 16);
    if (!chunk)
        abort();
    return chunk;
}

static void work(void)
{
    char *pool = site_chunk();
    int i;
    proclens_mark("empty");
    for (i = 0; i < BLOCKS; i++) {
        site_request(pool, i * 7 % BLOCKS);
        site_scratch(pool, i);
    }
    proclens_mark("full");
    proclens_pool_free(pool, pool);
    proclens_pool_free(pool, pool + 17);
    proclens_pool_free_range(pool, pool + 1600, 1600);
    proclens_pool_free_all(pool + 1);
}

static void *churn(void *pool)
{
    int i;
    for (i = 0; i < 10 * BLOCKS; i++) {
        site_request((char *)pool, i % BLOCKS);
        proclens_pool_free(pool, (char *)pool + i % BLOCKS * 16L);
    }
    return pool;
}

static void run_threads(void)
{
    pthread_t threads[4];
    int i;
    for (i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, site_chunk());
    for (i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void use_many_names(void)
{
    char name[300];
    int i;
    for (i = 0; i < 1100; i++) {
        memset(name, 'x', sizeof name - 1);
        name[sizeof name - 1] = '\0';
        name[sprintf(name, "\033[2J;<b>\377\n%d", i)] = ' ';
        proclens_pool_allocate(NULL, name, name + 1 + i, 1);
        proclens_mark(i ? name : NULL);
    }
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    char line[8];
    errno = EDOM;
    proclens_pool_free_all(NULL);
    if (errno != EDOM)
        return 1;
    if (strcmp(mode, "threads") == 0)
        run_threads();
    else if (strcmp(mode, "names") == 0)
        use_many_names();
    else
        work();
    while (strcmp(mode, "meet") == 0) {
#ifndef PROCLENS_DISABLE
        dprintf(1, "%d\n", proclens_hook == PROCLENS_ABSENT ? getpid() : -getpid());
#endif
        if (read(0, line, sizeof line) <= 0)
            break;
        work();
    }
    return 0;
}
