/* Looks at what a profiler could disturb. */
#include <dirent.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "case.h"

SITE(site_block, malloc(500))

static void signals(void)
{
    sigset_t blocked;
    site_block();
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d: handler %p, blocked %d\n", number, action.sa_handler,
               sigismember(&blocked, number));
    }
}

static int count_entries(const char *path)
{
    struct dirent **entries;
    return scandir(path, &entries, NULL, NULL) - 2;
}

static void descriptors(void)
{
    site_block();
    printf("%d open, next %d\n", count_entries("/proc/self/fd"), dup(0));
}

static void errors(void)
{
    int at_start = errno;
    const char *loader_error = dlerror();
    printf("errno %d, dlerror %s\n", at_start, loader_error ? loader_error : "none");
    /* Enough for a profiler's tables to grow several times. */
    for (int i = 0; i < 200000; i++) {
        errno = EDOM;
        void *block = site_block();
        if (i % 2)
            free(block);
        KEEP(NULL);
        CHECK(errno == EDOM);
    }
}

static void threads_and_children(void)
{
    site_block();
    printf("%d thread, wait gives %d\n", count_entries("/proc/self/task"), wait(NULL));
}

static void limits(void)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        printf("%d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    }
    printf("umask %o\n", umask(0));
}

/* Any other thread that had SIGTERM unblocked would take the signal, and end the process. */
static void await_sigterm(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    site_block();
    meet_test();
    printf("received %d\n", sigwaitinfo(&set, NULL));
}

static volatile sig_atomic_t interrupts;

static void count_interrupt(int number)
{
    interrupts++;
}

static void count_interrupts(void)
{
    signal(SIGINT, count_interrupt);
    site_block();
    dprintf(STDOUT_FILENO, "foreground %d\n", tcgetpgrp(STDIN_FILENO) == getpgrp());
    while (!interrupts)
        usleep(1000);
    /* Time for a second copy of the signal to arrive, if one was forwarded. */
    usleep(300000);
    printf("interrupts %d\n", interrupts);
}

SCENARIOS(signals, descriptors, errors, threads_and_children, limits, await_sigterm,
          count_interrupts)
