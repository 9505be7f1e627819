/*
 * trade_bytes pinned|apart|unpinned SECONDS: two threads pass a byte to and fro over pipes. It
 * prints an empty line, starts when its input ends, and prints the seconds for each pass and its
 * count of waits.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH = 100
};

static int there[2], back[2];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

static void pin(pthread_t thread, int core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    if (pthread_setaffinity_np(thread, sizeof cores, &cores))
        exit(1);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    char byte = '\n';
    if (argc != 3 || pipe(there) || pipe(back))
        return 1;
    if (write(STDOUT_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1) < 0)
        return 1;
    if (pthread_create(&thread, NULL, echo, NULL))
        return 1;
    if (strcmp(argv[1], "unpinned") != 0) {
        pin(thread, strcmp(argv[1], "apart") == 0);
        pin(pthread_self(), 0);
    }

    double start = now(), until = start + strtod(argv[2], NULL), passes = 0;
    for (; now() < until; passes += 2 * BATCH)
        for (int i = 0; i < BATCH; i++)
            if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
                return 1;
    double spent = now() - start;

    close(there[1]);
    pthread_join(thread, NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.12f %ld\n", spent / passes, usage.ru_nvcsw);
}
