/* A program that checks its own health, and a launcher that kills proclens beside it. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "heap/case.h"

#define BLOCKS 64
#define STATUS 7

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic long rounds_done[3];

SIZED_SITE(site_block)

/* Blocks keep their content, and no call fails or returns early. */
static void do_round(unsigned long long *chance)
{
    unsigned char *blocks[BLOCKS];
    size_t sizes[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        sizes[i] = 1 + random_below(chance, 3000);
        blocks[i] = memset(site_block(sizes[i]), i, sizes[i]);
    }
    char head[4];
    int fd = open("/bin/sh", O_RDONLY | O_CLOEXEC);
    CHECK(read(fd, head, sizeof head) == sizeof head && head[1] == 'E' && close(fd) == 0);
    pthread_mutex_lock(&lock);
    CHECK(usleep(200) == 0);
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < BLOCKS; i++) {
        CHECK(blocks[i][0] == i && blocks[i][sizes[i] - 1] == i);
        free(blocks[i]);
    }
}

static void *work(void *counter)
{
    for (unsigned long long chance = 1;; ++*(_Atomic long *)counter) {
        do_round(&chance);
        CHECK(usleep(1000) == 0);
    }
}

static void start_workers(void)
{
    pthread_t thread;
    for (size_t i = 1; i < COUNT(rounds_done); i++)
        CHECK(pthread_create(&thread, NULL, work, &rounds_done[i]) == 0);
}

static void run_child(int execs)
{
    pthread_mutex_lock(&lock);
    int child = fork(), status;
    pthread_mutex_unlock(&lock);
    if (!child) {
        do_round(&(unsigned long long){2});
        if (execs)
            execl("/bin/sh", "sh", "-c", "exit 7", NULL);
        _exit(STATUS);
    }
    CHECK(waitpid(child, &status, 0) == child && status == STATUS << 8);
}

static int has_child(void)
{
    siginfo_t news;
    return waitid(P_ALL, 0, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

static void brief(void)
{
    start_workers();
    for (unsigned long long chance = 1, i = 0; i < 8; i++) {
        do_round(&chance);
        if (i % 4 == 1)
            run_child(i > 4);
    }
    puts("finished");
    exit(STATUS);
}

/* Answers each line once every thread has gone on, and no child is left. */
static void lasting(void)
{
    start_workers();
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (unsigned long long chance = 1;; rounds_done[0]++) {
        do_round(&chance);
        if (rounds_done[0] % 16 == 0)
            run_child(0);
        int ready = poll(&(struct pollfd){.events = POLLIN}, 1, 1);
        CHECK(ready >= 0);
        if (!ready)
            continue;
        if (read(STDIN_FILENO, &(char){0}, 1) != 1)
            break;
        long first = rounds_done[1], second = rounds_done[2];
        while (rounds_done[1] == first || rounds_done[2] == second || has_child())
            do_round(&chance);
        dprintf(STDOUT_FILENO, "well\n");
    }
    puts("finished");
    exit(STATUS);
}

/* Kills a command after so many microseconds, and ends when all that it started has ended. */
static void killing(void)
{
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    int child = fork();
    if (!child)
        CHECK(execv(arguments[1], arguments + 1) == 0);
    long microseconds = atol(arguments[0]);
    if (microseconds >= 0) {
        usleep(microseconds);
        kill(child, SIGKILL);
    }
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
}

SCENARIOS(brief, lasting, killing)
