/* What is hard for a sampler: waits that are short, last or hidden, and threads that are brief. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "timed.h"

#define MICROSECOND 1000LL

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

FRAME void spin(long long time)
{
    for (long long end = clock_read(CLOCK_THREAD_CPUTIME_ID) + time;
         clock_read(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

/* A stop would make epoll_wait fail with EINTR, even with no handler. */
FRAME void undisturbed(void)
{
    int fd = epoll_create1(0);
    struct epoll_event event;
    for (int i = 0; i < 30; i++)
        CHECK(epoll_wait(fd, &event, 1, i % 10 ? 2 : 40) == 0);
}

/* How long this thread has been neither on a CPU nor waiting for one, plus a constant. */
static long long blocked_time(void)
{
    static int fd;
    char text[128] = "";
    long long runnable;
    fd = fd ?: open("/proc/thread-self/schedstat", O_RDONLY);
    CHECK(pread(fd, text, sizeof text - 1, 0) > 0 && sscanf(text, "%*d %lld", &runnable) == 1);
    return clock_read(CLOCK_MONOTONIC) - clock_read(CLOCK_THREAD_CPUTIME_ID) - runnable;
}

#define SHORT_SITE(name, microseconds)                                                             \
    FRAME long long name(void)                                                                     \
    {                                                                                              \
        long long before = blocked_time();                                                         \
        CHECK(nanosleep(&(struct timespec){0, microseconds * MICROSECOND}, NULL) == 0);            \
        return blocked_time() - before;                                                            \
    }

SHORT_SITE(site_shorter, 100)
SHORT_SITE(site_longer, 300)

FRAME void short_waits(void)
{
    long long shorter = 0, longer = 0;
    while (shorter + longer < 1000 * MILLISECOND) {
        shorter += site_shorter();
        spin(50 * MICROSECOND);
        longer += site_longer();
    }
    tell("site_shorter", shorter);
    tell("site_longer", longer);
}

FRAME void *site_gate(void *unused)
{
    pthread_mutex_lock(&gate);
    NO_TAIL_CALL();
    return unused;
}

/* Up to the last sample, the two ways to end look the same. */
FRAME void last_wait(void)
{
    pthread_mutex_lock(&gate);
    pthread_t thread = start_thread(site_gate, NULL);
    nap(200);
    if (strcmp(arguments[0], "ends") == 0) {
        pthread_mutex_unlock(&gate);
        pthread_join(thread, NULL);
    }
    _exit(0);
}

FRAME void killed(void)
{
    ualarm(200 * 1000, 0);
    nap(10000);
    NO_TAIL_CALL();
}

FRAME void site_busy(void)
{
    spin(200 * MILLISECOND);
    NO_TAIL_CALL();
}

FRAME void busy(void)
{
    TIMED(site_busy());
}

NAPPING_SITE(site_nap, 150)

static void *survivor(void *unused)
{
    nap(50);
    site_nap();
    return unused;
}

FRAME void without_main(void)
{
    start_thread(survivor, NULL);
    pthread_exit(NULL);
}

FRAME void orphan(void)
{
    if (fork() != 0)
        _exit(0);
    if (fork() == 0)
        site_nap();
    _exit(0);
}

FRAME void hidden(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    site_nap();
    meet_test();
}

static void *brief(void *unused)
{
    spin(200 * MICROSECOND);
    return unused;
}

FRAME void brief_threads(void)
{
    for (int i = 0; i < 600; i++)
        pthread_join(start_thread(brief, NULL), NULL);
    tell("ran", clock_read(CLOCK_PROCESS_CPUTIME_ID));
}

FRAME void brief_processes(void)
{
    struct rusage usage;
    for (int i = 0; i < 300; i++) {
        if (fork() == 0)
            _exit(brief(NULL) != NULL);
        wait(NULL);
    }
    getrusage(RUSAGE_CHILDREN, &usage);
    long long seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
    long long microseconds = seconds * 1000000 + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    tell("ran", clock_read(CLOCK_PROCESS_CPUTIME_ID) + microseconds * MICROSECOND);
}

static void *napper(void *unused)
{
    site_nap();
    return unused;
}

FRAME void crowd(void)
{
    pthread_t threads[100];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(napper, NULL);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

SCENARIOS(undisturbed, short_waits, last_wait, killed, busy, without_main, orphan, hidden,
          brief_threads, brief_processes, crowd)
