#include "symbols/time_limit.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static _Thread_local sigjmp_buf way_out;
static _Thread_local volatile sig_atomic_t running;

void time_limit_give_up(void)
{
    running = false;
    siglongjmp(way_out, 1);
}

static void on_expiry(int number)
{
    (void)number;
    if (running)
        time_limit_give_up();
}

static void install_handler(void)
{
    struct sigaction action = {.sa_handler = on_expiry, .sa_flags = SA_NODEFER | SA_RESTART};
    sigaction(SIGRTMAX, &action, NULL);
}

static bool run(void (*work)(void *), void *context)
{
    if (sigsetjmp(way_out, 0))
        return false;
    running = true;
    work(context);
    running = false;
    return true;
}

bool time_limit_run(unsigned milliseconds, void (*work)(void *), void *context)
{
    if (milliseconds == 0)
        return run(work, context);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMAX};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return run(work, context);
    struct itimerspec limit = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000000L}};
    timer_settime(timer, 0, &limit, NULL);
    bool finished = run(work, context);
    timer_delete(timer);
    return finished;
}
