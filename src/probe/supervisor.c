#include "probe/supervisor.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/limit.h"
#include "probe/descendants.h"

#define GRACE (2 * SECOND)

const int supervisor_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, 0};

bool supervisor_prepare(struct supervisor *supervisor, char **environment,
                        struct complaint *complaint)
{
    supervisor->launch.link = supervisor->wait_status = -1;
    sigemptyset(&supervisor->caught);
    sigaddset(&supervisor->caught, SIGCHLD);
    for (const int *at = supervisor_signals; *at && !supervisor->inheritance.streams; at++)
        sigaddset(&supervisor->caught, *at);
    sigprocmask(SIG_BLOCK, &supervisor->caught, &supervisor->inheritance.mask);
    /* If SIGCHLD is ignored, the kernel keeps no exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
              &supervisor->inheritance.on_child);
    /* Orphans become our children, so we know when the last descendant is gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!launch_prepare(&supervisor->launch, supervisor->words, environment,
                        &supervisor->inheritance))
        return complain(complaint, "cannot start %.400s: %m", supervisor->words[0]);

    /* The child has the user's settings by now. */
    limit_raise(RLIMIT_NOFILE);
    limit_raise(RLIMIT_FSIZE);
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

enum start_outcome supervisor_release(struct supervisor *supervisor, struct complaint *complaint)
{
    const char *name = supervisor->words[0];
    int cause = launch_release(&supervisor->launch);
    if (!cause)
        return START_DONE;
    if (cause < 0)
        complain(complaint, "a seccomp filter is refused here: %s", strerror(-cause));
    else if (cause == ENOENT && !strchr(name, '/'))
        complain(complaint, "%.400s: command not found", name);
    else if (cause == ENOENT && access(name, F_OK) == 0)
        complain(complaint, "cannot run %.400s: its interpreter is not found", name);
    else
        complain(complaint, "cannot run %.400s: %s", name, strerror(cause));
    return cause < 0 ? START_FAILED : cause == ENOENT ? START_ABSENT : START_UNFIT;
}

/* Returns whether any child is left. */
static bool reap(struct supervisor *supervisor)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        /* A leak scan's stops are reported here too. */
        if (pid == supervisor->launch.pid && supervisor->wait_status < 0 && !WIFSTOPPED(status))
            __atomic_store_n(&supervisor->wait_status, status, __ATOMIC_SEQ_CST);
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

static bool name_rest(int helper_pid, struct complaint *complaint)
{
    char names[DESCENDANTS_TEXT];
    size_t count = descendants_name(helper_pid, names);
    return complain(complaint, "%s outlived the command and %s left running; --wait waits for all",
                    count ? names : "children", count == 1 ? "was" : "were");
}

static void drop_pending_signals(const struct supervisor *supervisor)
{
    while (sigtimedwait(&supervisor->caught, NULL, &(struct timespec){0}) > 0)
        continue;
}

bool supervisor_wait_for_rest(struct supervisor *supervisor, bool all, struct progress *progress,
                              struct complaint *complaint)
{
    drop_pending_signals(supervisor);
    for (int64_t deadline = clock_now() + GRACE; reap(supervisor);) {
        progress_report(progress, SUPERVISOR_WAITING, 0, 0);
        int signal =
            sigtimedwait(&supervisor->caught, NULL, &(struct timespec){0, 50 * MILLISECOND});
        if ((signal > 0 && signal != SIGCHLD) || (!all && clock_now() >= deadline) ||
            __atomic_load_n(&supervisor->is_interrupted, __ATOMIC_SEQ_CST))
            return !reap(supervisor) || name_rest(supervisor->helper_pid, complaint);
    }
    return true;
}

void supervisor_signal(struct supervisor *supervisor, int signal, bool to_group)
{
    if (__atomic_load_n(&supervisor->wait_status, __ATOMIC_SEQ_CST) >= 0)
        __atomic_store_n(&supervisor->is_interrupted, true, __ATOMIC_SEQ_CST);
    else if (supervisor->launch.pid > 0)
        kill(to_group ? -supervisor->launch.pid : supervisor->launch.pid, signal);
}

void supervisor_end(struct supervisor *supervisor)
{
    launch_call_off(&supervisor->launch);
    drop_pending_signals(supervisor);
    sigprocmask(SIG_SETMASK, &supervisor->inheritance.mask, NULL);
}
