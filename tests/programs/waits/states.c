/* Threads in each of the states that add up to a life. */
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "timed.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int channel[2];
static atomic_int waits_begun;

FRAME void site_lock(void)
{
    waits_begun++;
    TIMED(pthread_mutex_lock(&accounts));
}

FRAME void site_unlock(void)
{
    CHECK(pthread_mutex_unlock(&accounts) == 0);
}

FRAME void site_read(void)
{
    char byte;
    waits_begun++;
    TIMED(CHECK(read(channel[0], &byte, 1) == 1));
}

NAPPING_SITE(site_sleep, 100)

FRAME void *waiter(void *unused)
{
    name_thread("waiter");
    TIMED(site_lock(); site_read(); site_sleep());
    return unused;
}

/* On a loaded machine the waiter may come late. */
static void prolong_wait(int number, long milliseconds)
{
    while (waits_begun < number)
        sched_yield();
    nap(milliseconds);
}

FRAME void three_waits(void)
{
    CHECK(pipe(channel) == 0);
    pthread_mutex_lock(&accounts);
    pthread_t thread = start_thread(waiter, NULL);
    prolong_wait(1, 300);
    site_unlock();
    prolong_wait(2, 200);
    CHECK(write(channel[1], "", 1) == 1);
    CHECK(pthread_join(thread, NULL) == 0);
}

FRAME void site_deadlock(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&barrier);
    CHECK(pthread_mutex_lock(second) == 0);
}

FRAME void *forwards(void *unused)
{
    site_deadlock(&accounts, &journal);
    return unused;
}

FRAME void *backwards(void *unused)
{
    site_deadlock(&journal, &accounts);
    return unused;
}

FRAME void *reader(void *unused)
{
    site_read();
    return unused;
}

/* Leaves three threads in waits that nothing but the end of the process ends. */
static void hang_threads(void)
{
    CHECK(pipe(channel) == 0);
    pthread_barrier_init(&barrier, NULL, 3);
    start_thread(reader, NULL);
    start_thread(forwards, NULL);
    start_thread(backwards, NULL);
    pthread_barrier_wait(&barrier);
    TIMED(nap(300));
}

FRAME void exit_while_hung(void)
{
    hang_threads();
    exit(0);
}

FRAME void stay_hung(void)
{
    hang_threads();
    meet_test();
    exit(0);
}

FRAME void site_spin(long long until)
{
    while (clock_read(CLOCK_MONOTONIC) < until)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

FRAME void *spinner(void *until)
{
    name_thread("spinner");
    TIMED(site_spin(*(long long *)until));
    tell("ran", clock_read(CLOCK_THREAD_CPUTIME_ID));
    return NULL;
}

FRAME void crowded_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    CHECK(sched_setaffinity(0, sizeof cores, &cores) == 0);
    long long until = clock_read(CLOCK_MONOTONIC) + 600 * MILLISECOND;
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(spinner, &until);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

FRAME void site_calls(long count)
{
    TIMED(while (count--) syscall(SYS_getppid));
}

FRAME void calls(void)
{
    site_calls(atol(arguments[0]));
    NO_TAIL_CALL();
}

NAPPING_SITE(site_brief, 1)

FRAME void *brief(void *unused)
{
    name_thread("brief");
    site_brief();
    return unused;
}

FRAME void brief_threads(void)
{
    for (int i = 0; i < 200; i++)
        pthread_join(start_thread(brief, NULL), NULL);
}

NAPPING_SITE(site_crowd, 500)

FRAME void *one_of_many(void *unused)
{
    name_thread("crowd");
    site_crowd();
    return unused;
}

FRAME void many_threads(void)
{
    pthread_t threads[1000];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(one_of_many, NULL);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

SCENARIOS(three_waits, exit_while_hung, stay_hung, crowded_core, calls, brief_threads, many_threads)
