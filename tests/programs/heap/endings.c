/* Programs that end abruptly, or that go on while things around them fail. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "case.h"

SITE(site_kept, malloc(1000))
SITE(site_freed, malloc(50000))
SITE(site_churn, malloc(64))

static void build_heap(void)
{
    for (int i = 0; i < 10; i++)
        site_kept();
    free(site_freed());
}

static void by_sigkill(void)
{
    build_heap();
    raise(SIGKILL);
}

static void by_sigsegv(void)
{
    build_heap();
    *(volatile int *)KEEP(NULL) = 0;
}

static void by_abort(void)
{
    build_heap();
    abort();
}

static void by_exit_call(void)
{
    build_heap();
    _exit(5);
}

static void waiting(void)
{
    build_heap();
    meet_test();
}

/* Every path through `depth` levels is another stack, so a profiler's tables have to grow. */
FRAME void branch(int depth, void (*leaf)(void))
{
    if (depth == 0) {
        leaf();
    } else {
        branch(depth - 1, leaf);
        branch(depth - 1, leaf);
    }
    NO_TAIL_CALL();
}

static void churn_once(void)
{
    free(site_churn());
}

static void *churn(void *unused)
{
    for (;;)
        branch(12, churn_once);
    return unused;
}

/* Argument: microseconds to live. */
static void killed_among_threads(void)
{
    pthread_t thread;
    build_heap();
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    usleep(atoi(arguments[0]));
    raise(SIGKILL);
}

static void keep_once(void)
{
    CHECK(site_churn());
}

static void growing(void)
{
    branch(16, keep_once);
    dprintf(STDOUT_FILENO, "finished\n");
}

/* Arguments: a command to become at the end. */
static void growing_after_wait(void)
{
    waiting();
    if (fork() == 0) {
        growing();
        return;
    }
    CHECK(wait(NULL) > 0);
    growing();
    execv(arguments[0], arguments);
}

SCENARIOS(by_sigkill, by_sigsegv, by_abort, by_exit_call, waiting, killed_among_threads, growing,
          growing_after_wait)
