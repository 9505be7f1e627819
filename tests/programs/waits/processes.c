/* The ways in which a process starts another, or becomes another. */
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "timed.h"

#define SELF "/proc/self/exe"
#define WORDS(scenario) ((char *[]){"processes", #scenario, NULL})

NAPPING_SITE(forked, 200)
NAPPING_SITE(vforked, 200)
NAPPING_SITE(spawned, 200)
NAPPING_SITE(after_exec, 200)
NAPPING_SITE(after_thread_exec, 200)
NAPPING_SITE(short_lived, 1)

FRAME void *exec_from_thread(void *unused)
{
    execv(SELF, WORDS(after_thread_exec));
    return unused;
}

static void reap_children(void)
{
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

FRAME void family(void)
{
    if (!fork()) {
        forked();
        exit(0);
    }
    if (!vfork()) {
        execv(SELF, WORDS(vforked));
        _exit(1);
    }
    CHECK(posix_spawn(NULL, SELF, NULL, NULL, WORDS(spawned), environ) == 0);
    if (!fork())
        for (start_thread(exec_from_thread, NULL);;)
            pause();
    reap_children();
    CHECK(execv(SELF, WORDS(after_exec)) == 0);
}

FRAME void many_children(void)
{
    for (int i = 0; i < 200; i++) {
        CHECK(posix_spawn(NULL, SELF, NULL, NULL, WORDS(short_lived), environ) == 0);
        reap_children();
    }
}

FRAME void swarm(void)
{
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < 10100; i++)
        if (!vfork())
            _exit(0);
    CHECK(posix_spawn(NULL, SELF, NULL, NULL, WORDS(short_lived), environ) == 0);
    reap_children();
}

FRAME void site_stop(void)
{
    TIMED(CHECK(raise(SIGSTOP) == 0));
}

FRAME void stop_and_continue(void)
{
    pid_t child = fork();
    if (!child) {
        site_stop();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    nap(300);
    kill(child, SIGCONT);
    reap_children();
}

SCENARIOS(family, vforked, spawned, after_exec, after_thread_exec, many_children, short_lived,
          swarm, stop_and_continue)
