/* Holds known blocks in turn, for long enough that the timeline sees each, and forks in between. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

enum {
    KIB = 1024,
    PHASE_MICROSECONDS = 200000,
};

void *volatile kept;

static CALLED void early(void)
{
    kept = malloc(4096 * KIB);
    usleep(PHASE_MICROSECONDS);
    free(kept);
}

static CALLED void child(void)
{
    kept = malloc(2048 * KIB);
    usleep(PHASE_MICROSECONDS);
    _exit(0);
}

static CALLED void late(void)
{
    for (int i = 0; i < 10; i++)
        kept = malloc(100 * KIB);
    usleep(PHASE_MICROSECONDS);
}

int main(void)
{
    early();
    if (fork() == 0)
        child();
    wait(NULL);
    late();
    return 0;
}
