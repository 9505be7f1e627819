#include "jobs/supervisor.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "jobs/job.h"
#include "machine/process.h"

#define GRACE (2 * SECOND)
#define MOST_NAMED 8

gboolean supervisor_prepare(struct supervisor *supervisor, char **words,
                            const struct collector *collector, bool quiet, GError **error)
{
    static const int caught[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                 SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    *supervisor = (struct supervisor){.words = words,
                                      .launch.link = -1,
                                      .wait_status = -1,
                                      .helper_pid = collector->helper_pid,
                                      .inheritance = {.quiet = quiet, .filter = collector->filter}};
    sigemptyset(&supervisor->caught);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaddset(&supervisor->caught, caught[i]);
    sigprocmask(SIG_BLOCK, &supervisor->caught, &supervisor->inheritance.mask);
    /* If SIGCHLD is ignored, the kernel keeps no exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
              &supervisor->inheritance.on_child);
    /* Orphans become our children, so we know when the last descendant is gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!launch_prepare(&supervisor->launch, words, collector->environment,
                        &supervisor->inheritance))
        return fail_errno(error, "cannot start %s", words[0]);

    /* The child has the user's settings by now. */
    job_raise_limit(RLIMIT_NOFILE);
    job_raise_limit(RLIMIT_FSIZE);
    signal(SIGXFSZ, SIG_IGN);
    return TRUE;
}

gboolean supervisor_release(struct supervisor *supervisor, GError **error)
{
    int cause = launch_release(&supervisor->launch);
    if (cause < 0)
        return fail(error, ERROR_FAILED, "a seccomp filter is refused here: %s",
                    g_strerror(-cause));
    if (cause == ENOENT && !strchr(supervisor->words[0], '/'))
        return fail(error, ERROR_COMMAND_ABSENT, "%s: command not found", supervisor->words[0]);
    if (cause == ENOENT && access(supervisor->words[0], F_OK) == 0)
        return fail(error, ERROR_COMMAND_ABSENT, "cannot run %s: its interpreter is not found",
                    supervisor->words[0]);
    return !cause || fail(error, cause == ENOENT ? ERROR_COMMAND_ABSENT : ERROR_COMMAND_UNFIT,
                          "cannot run %s: %s", supervisor->words[0], g_strerror(cause));
}

/* Returns whether any child is left. */
static bool reap(struct supervisor *supervisor)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        /* A leak scan's stops are reported here too. */
        if (pid == supervisor->launch.pid && supervisor->wait_status < 0 && !WIFSTOPPED(status))
            supervisor->wait_status = status;
    return pid == 0;
}

/* The terminal signals the whole group, but on a hangup only the session's leader. */
static bool misses_command(const struct supervisor *supervisor, const siginfo_t *signal)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_signo != SIGCHLD && signal->si_pid != supervisor->launch.pid;
}

void supervisor_wait(struct supervisor *supervisor)
{
    siginfo_t signal;
    while (reap(supervisor) && supervisor->wait_status < 0)
        if (sigwaitinfo(&supervisor->caught, &signal) > 0 && misses_command(supervisor, &signal))
            kill(supervisor->launch.pid, signal.si_signo);
}

static void add_children(int pid, int helper_pid, GArray *pids, GString *names)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(int));
    int parent_fd = process_open(pid);
    process_add_children(parent_fd, pid, children);
    close(parent_fd);
    for (size_t i = 0; i < children->len; i++) {
        int child = g_array_index(children, int, i), process_fd = process_open(child);
        struct process_stat stat;
        if (child != helper_pid && process_read_stat(process_fd, &stat) &&
            g_array_append_val(pids, child)->len <= MOST_NAMED)
            g_string_append_printf(names, "%s%s (pid %d)", names->len ? ", " : "", stat.name,
                                   child);
        close(process_fd);
    }
}

static char *describe_rest(int helper_pid)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GString) names = g_string_new(NULL);
    add_children(getpid(), helper_pid, pids, names);
    for (size_t i = 0; i < pids->len; i++)
        add_children(g_array_index(pids, int, i), helper_pid, pids, names);
    if (pids->len > MOST_NAMED)
        g_string_append_printf(names, " and %u more", pids->len - MOST_NAMED);
    return g_strdup_printf("%s outlived the command and %s left running; --wait waits for all",
                           names->len ? names->str : "children", pids->len == 1 ? "was" : "were");
}

static void drop_pending_signals(const struct supervisor *supervisor)
{
    while (sigtimedwait(&supervisor->caught, NULL, &(struct timespec){0}) > 0)
        continue;
}

char *supervisor_wait_for_rest(struct supervisor *supervisor, bool all, struct progress *progress)
{
    drop_pending_signals(supervisor);
    for (int64_t deadline = clock_now() + GRACE; reap(supervisor);) {
        progress_report(progress, "waiting for the command's children", 0, 0);
        int signal =
            sigtimedwait(&supervisor->caught, NULL, &(struct timespec){0, 50 * MILLISECOND});
        if ((signal > 0 && signal != SIGCHLD) || (!all && clock_now() >= deadline))
            return reap(supervisor) ? describe_rest(supervisor->helper_pid) : NULL;
    }
    return NULL;
}

void supervisor_end(struct supervisor *supervisor)
{
    launch_call_off(&supervisor->launch);
    drop_pending_signals(supervisor);
    sigprocmask(SIG_SETMASK, &supervisor->inheritance.mask, NULL);
}
