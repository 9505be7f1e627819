/* Sleeps below frames of several shapes, whose unset variables hold the frames of earlier calls. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define FRAME static __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define NAP() KEEP(nanosleep(&(struct timespec){0, 80000000}, NULL))

FRAME void litter(int depth)
{
    if (depth)
        litter(depth - 1);
    KEEP(depth);
}

FRAME void with_buffer(void)
{
    char unset[500];
    KEEP(unset);
    NAP();
}

FRAME void with_alloca(size_t size)
{
    litter(30);
    KEEP(alloca(size));
    NAP();
}

FRAME void handler(int number)
{
    NAP();
    KEEP(number);
}

int main(int count, char **words)
{
    litter(30);
    with_buffer();
    with_alloca(500 * (size_t)count);
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    return !words;
}
