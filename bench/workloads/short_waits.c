/* Takes turns at three kinds of wait, of 1 to 5 ms each, and prints the seconds of each kind. */
#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    TURNS = 333, /* which makes a second of each kind */
    BILLION = 1000000000,
};

static int silent[2];
static sem_t never;

static long long read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (long long)time.tv_sec * BILLION + time.tv_nsec;
}

static void wait_io(int milliseconds)
{
    poll(&(struct pollfd){.fd = silent[0], .events = POLLIN}, 1, milliseconds);
}

static void wait_block(int milliseconds)
{
    long long until = read_clock(CLOCK_REALTIME) + milliseconds * 1000000LL;
    sem_timedwait(&never, &(struct timespec){until / BILLION, until % BILLION});
}

static void wait_sleep(int milliseconds)
{
    usleep(milliseconds * 1000);
}

int main(void)
{
    struct {
        const char *profile;
        void (*wait)(int milliseconds);
        long long total;
    } kinds[] = {{"io", wait_io, 0}, {"block", wait_block, 0}, {"sleep", wait_sleep, 0}};
    const size_t count = sizeof kinds / sizeof *kinds;
    if (pipe(silent) || sem_init(&never, 0, 0))
        return 1;
    for (size_t i = 0; i < TURNS * count; i++) {
        long long start = read_clock(CLOCK_MONOTONIC);
        kinds[i % count].wait(1 + (int)(random() % 5));
        kinds[i % count].total += read_clock(CLOCK_MONOTONIC) - start;
    }
    for (size_t i = 0; i < count; i++)
        printf("%s %f\n", kinds[i].profile, (double)kinds[i].total / BILLION);
}
