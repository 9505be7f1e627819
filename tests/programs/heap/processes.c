/* Each way to start a process or a program. Where there are arguments, they are a command. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "case.h"

SITE(site_before, malloc(1000))
SITE(site_child, malloc(200))
SITE(site_after, malloc(30))
SITE(site_churn, malloc(64))

static void expect_exit(pid_t child, int code)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == code);
}

static void copy_process(pid_t (*copy)(void))
{
    site_before();
    void *freed_by_child = site_before();
    pid_t child = copy();
    if (child == 0) {
        free(freed_by_child);
        site_child();
        _exit(0);
    }
    expect_exit(child, 0);
    site_after();
    printf("%d %d\n", getpid(), child);
}

static pid_t fork_by_system_call(void)
{
    return syscall(SYS_fork);
}

static void with_fork(void)
{
    copy_process(fork);
}

static void without_fork_handlers(void)
{
    copy_process(_Fork);
}

static void with_system_call(void)
{
    copy_process(fork_by_system_call);
}

static void *churn(void *unused)
{
    for (;;)
        free(site_churn());
    return unused;
}

static void fork_among_threads(void)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 40; i++)
        with_fork();
}

static void around_command(void (*start)(void))
{
    site_before();
    start();
    site_after();
}

#define STARTER(name)                                                                              \
    static void start_##name(void);                                                                \
    static void with_##name(void)                                                                  \
    {                                                                                              \
        around_command(start_##name);                                                              \
    }                                                                                              \
    static void start_##name(void)

enum {
    LEAK_STATUS = 7
};
static char *no_variables[] = {NULL};

STARTER(vfork)
{
    pid_t child = vfork();
    if (child == 0) {
        execv(arguments[0], arguments);
        _exit(127);
    }
    expect_exit(child, LEAK_STATUS);
}

STARTER(posix_spawn)
{
    pid_t child;
    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    expect_exit(child, LEAK_STATUS);
}

STARTER(posix_spawnp_and_no_variables)
{
    pid_t child;
    CHECK(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, no_variables) == 0);
    expect_exit(child, LEAK_STATUS);
}

STARTER(system)
{
    int status = system(arguments[0]);
    CHECK(WEXITSTATUS(status) == LEAK_STATUS);
}

STARTER(popen)
{
    FILE *output = popen(arguments[0], "r");
    for (int byte; (byte = getc(output)) != EOF;)
        putchar(byte);
    int status = pclose(output);
    CHECK(WEXITSTATUS(status) == LEAK_STATUS);
}

STARTER(clearenv_and_system)
{
    clearenv();
    start_system();
}

STARTER(failed_exec)
{
    CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
    start_posix_spawn();
}

/* Arguments: an exec function, and a program. Each function gets an empty environment. */
static void replace(void)
{
    const char *function = arguments[0];
    char **command = arguments + 1, *program = command[0];
    site_before();
    clearenv();
#define TRY(name, ...) (void)(strcmp(function, #name) == 0 && name(__VA_ARGS__))
    TRY(execl, program, program, NULL);
    TRY(execle, program, program, NULL, no_variables);
    TRY(execlp, program, program, NULL);
    TRY(execv, program, command);
    TRY(execve, program, command, no_variables);
    TRY(execvp, program, command);
    TRY(execvpe, program, command, no_variables);
    TRY(fexecve, open(program, O_RDONLY), command, no_variables);
    TRY(execveat, AT_FDCWD, program, command, no_variables, 0);
}

static void as_daemon(void)
{
    site_before();
    CHECK(daemon(0, 0) == 0);
    closefrom(0);
    site_child();
    CHECK(open("/dev/null", O_RDWR) == 0 && dup(0) == 1 && dup(0) == 2);
    with_posix_spawn();
}

/* The child goes on until its input ends, and the parent only until the child has allocated. */
static void leave_child(void)
{
    int ready[2];
    CHECK(pipe(ready) == 0);
    if (fork() > 0) {
        CHECK(read(ready[0], ready, 1) == 1);
        return;
    }
    site_child();
    CHECK(write(ready[1], "", 1) == 1);
    close(STDERR_FILENO);
    meet_test();
    site_after();
    puts("child finished");
}

SCENARIOS(with_fork, without_fork_handlers, with_system_call, fork_among_threads, with_vfork,
          with_posix_spawn, with_posix_spawnp_and_no_variables, with_system, with_popen,
          with_clearenv_and_system, with_failed_exec, replace, as_daemon, leave_child)
