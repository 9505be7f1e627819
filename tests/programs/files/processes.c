/* Ways to start, outlive and disturb processes. */
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/time.h>

#include "steps.h"

enum {
    THREADS = 4,
    FILES_OF_A_THREAD = 250
};

static char *const next_program[] = {"./next", "reads", "by-next", NULL};

static void say_pid(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
}

static void *execute_next(void *unused)
{
    execv(next_program[0], next_program);
    CHECK(!"exec");
    return unused;
}

static void exec_from_thread(void)
{
    say_pid();
    read_file("by-first");
    run_thread(execute_next);
}

static void exec_at(void)
{
    say_pid();
    read_file("by-first");
    CHECK(!syscall(SYS_execveat, AT_FDCWD, "next", next_program, environ, 0));
}

static void exec_descriptor(void)
{
    say_pid();
    read_file("by-first");
    CHECK(!fexecve(open("next", O_PATH), next_program, environ));
}

static void finish_as_parent(pid_t child)
{
    await_success(child);
    read_file("by-first");
    dprintf(STDOUT_FILENO, "%d %d\n", getpid(), child);
}

static void child_by_vfork(void)
{
    pid_t child = vfork();
    if (!child) {
        execv(next_program[0], next_program);
        _exit(1);
    }
    finish_as_parent(child);
}

static void child_by_spawn(void)
{
    pid_t child;
    CHECK(!posix_spawn(&child, next_program[0], NULL, NULL, next_program, environ));
    finish_as_parent(child);
}

static void child_untraced(void)
{
    pid_t child = syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);
    if (!child)
        execute_next(NULL);
    finish_as_parent(child);
}

static void child_outlives(void)
{
    pid_t parent = getpid(), child = fork();
    if (!child) {
        while (getppid() == parent)
            usleep(1000);
        execute_next(NULL);
    }
    read_file("by-first");
    dprintf(STDOUT_FILENO, "%d %d\n", parent, child);
}

static void five_readers(void)
{
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (!child) {
            read_file(arguments[0]);
            _exit(0);
        }
        await_success(child);
    }
}

static volatile sig_atomic_t ticks;

static void tick(int signal __attribute__((unused)))
{
    int saved = errno;
    ticks += access("by-handler", R_OK) == 0;
    errno = saved;
}

static void under_timer(void)
{
    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL));
    struct stat status;
    while (ticks < 100)
        CHECK(!stat("by-loop", &status));
}

/* Enough calls to fill any buffer that nobody empties any more. */
static void work_after_meeting(void)
{
    read_file("before");
    meet_test();
    for (int i = 0; i < atoi(arguments[0]); i++) {
        char name[200];
        snprintf(name, sizeof name, "absent-%0150d", i);
        CHECK(access(name, F_OK) && errno == ENOENT);
    }
    read_file("after");
    CHECK(system("cat after >copy") == 0);
    puts("worked");
}

static void daemon_works(void)
{
    if (!fork())
        work_after_meeting();
}

static void *open_many(void *thread)
{
    long rounds = atol(arguments[0]) / THREADS / FILES_OF_A_THREAD;
    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < FILES_OF_A_THREAD; i++) {
            /* One open in each round is of a name of its own, so that a lost stretch shows. */
            char name[64];
            snprintf(name, sizeof name, i ? "%ld-%ld" : "absent-%ld-%ld", (long)thread,
                     i ? i : round);
            int file = open(name, O_RDONLY);
            CHECK(i ? !close(file) : file < 0);
        }
    }
    return NULL;
}

static void many_opens(void)
{
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, open_many, (void *)i));
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
}

SCENARIOS(exec_from_thread, exec_at, exec_descriptor, child_by_vfork, child_by_spawn,
          child_untraced, child_outlives, five_readers, under_timer, work_after_meeting,
          daemon_works, many_opens)
