/* Holds 1 GiB in ten million blocks, and keeps allocating. For each line of input it prints the
 * longest that a call took since the line before, and then how long a memcpy of 1 GiB takes, or
 * with an argument, a fork. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_COUNT = 10000000
};
#define GIBIBYTE ((size_t)1 << 30)

static _Atomic long longest;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *keep_allocating(void *unused)
{
    for (long before = now(), after;; before = after) {
        void *volatile block = malloc(64);
        free(block);
        after = now();
        if (after - before > longest)
            longest = after - before;
    }
    return unused;
}

static long time_copy(void)
{
    char *volatile from = memset(malloc(GIBIBYTE), 1, GIBIBYTE);
    char *volatile to = memset(malloc(GIBIBYTE), 2, GIBIBYTE);
    long best = 0;
    for (int i = 0; i < 3; i++) {
        long start = now();
        memcpy(to, from, GIBIBYTE);
        long taken = now() - start;
        best = i == 0 || taken < best ? taken : best;
    }
    free(from);
    free(to);
    return best;
}

static long time_fork(void)
{
    long best = 0;
    for (int i = 0; i < 3; i++) {
        long start = now();
        if (fork() == 0)
            _exit(0);
        long taken = now() - start;
        best = i == 0 || taken < best ? taken : best;
        wait(NULL);
    }
    return best;
}

int main(int count, char **words __attribute__((unused)))
{
    long copy = count > 1 ? 0 : time_copy();
    for (size_t i = 0; i < BLOCK_COUNT; i++) {
        size_t size = GIBIBYTE / BLOCK_COUNT + (i < GIBIBYTE % BLOCK_COUNT);
        char *volatile block = malloc(size);
        memset(block, 1, size);
    }
    if (count > 1)
        copy = time_fork();
    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_allocating, NULL))
        return 1;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (int byte; (byte = getchar()) != EOF; longest = 0)
        if (byte == '\n')
            dprintf(STDOUT_FILENO, "%ld %ld\n", longest, copy);
}
