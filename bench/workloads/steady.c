/*
 * Allocates and frees without end. For each line of input it prints the longest time between two
 * allocations since the line before, and the least time for each over a thousand in a row.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH = 1000,
    BATCHES_BETWEEN_POLLS = 100,
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    static void *volatile blocks[64];
    double last = now(), longest = 0, least = 1;
    for (unsigned long batch = 1;; batch++) {
        for (size_t i = 0; i < BATCH; i++) {
            free(blocks[i % 64]);
            blocks[i % 64] = malloc(16 + i % 200);
        }
        double time = now(), spent = time - last;
        last = time;
        longest = spent > longest ? spent : longest;
        least = spent < least ? spent : least;
        if (batch % BATCHES_BETWEEN_POLLS || poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) != 1)
            continue;
        if (read(STDIN_FILENO, &(char){0}, 1) != 1)
            return 0;
        dprintf(STDOUT_FILENO, "%.9f %.12f\n", longest, least / BATCH);
        longest = 0;
        least = 1;
    }
}
