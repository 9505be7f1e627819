#include "heap/attach/tracees.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/process.h"

#define PATIENCE (2 * SECOND)
#define EAGER (MILLISECOND / 10)
#define REAPING_MICROSECONDS 20000
#define RESTART_UNLESS_HANDLED 514 /* the kernel's ERESTARTNOHAND */

struct tracees *tracees_new(void)
{
    struct tracees *tracees = g_new0(struct tracees, 1);
    tracees->tids = g_array_new(FALSE, FALSE, sizeof(int));
    return tracees;
}

/* The first thread's end is its parent's business. */
static void reap_if_dead(int tid)
{
    siginfo_t news = {0};
    if (waitid(P_PID, tid, &news, WEXITED | WNOWAIT | WNOHANG | __WALL) == 0 && news.si_pid &&
        news.si_code != CLD_TRAPPED && tgkill(tid, tid, 0) != 0)
        waitpid(tid, NULL, WNOHANG | __WALL);
}

/*
 * An exec waits until the threads that it kills are reaped, and meanwhile holds a lock that our
 * next seize waits for. So another thread reaps.
 */
static void *run_reaper(void *context)
{
    struct tracees *tracees = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracees->lock);
    while (!tracees->is_over)
        if (!g_cond_wait_until(&tracees->ending, &tracees->lock,
                               g_get_monotonic_time() + REAPING_MICROSECONDS))
            for (size_t i = 0; i < tracees->tids->len; i++)
                reap_if_dead(g_array_index(tracees->tids, int, i));
    return NULL;
}

static bool seize(struct tracees *tracees, int tid)
{
    if (tracees->tids->len && !tracees->reaper)
        tracees->reaper = g_thread_new("reaper", run_reaper, tracees);
    if (ptrace(PTRACE_SEIZE, tid, NULL, (void *)PTRACE_O_TRACESYSGOOD) != 0)
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracees->lock);
    g_array_append_val(tracees->tids, tid);
    return true;
}

static void restart_interrupted_call(int tid)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0 || (long)registers.orig_rax < 0 ||
        registers.orig_rax == SYS_close || (long)registers.rax != -EINTR)
        return;
    registers.rax = -RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

static bool is_our_child(int tid)
{
    struct process_stat stat;
    int process_fd = process_open(tid);
    bool is_ours = process_read_stat(process_fd, &stat) && stat.parent_pid == getpid();
    close(process_fd);
    return is_ours;
}

void tracees_free(struct tracees *tracees)
{
    for (size_t i = 0; i < tracees->tids->len; i++) {
        int tid = g_array_index(tracees->tids, int, i);
        /* One that was killed meanwhile is kept from its parent until we have taken note. If we
           are the parent, that would take its status from the thread that waits for it. */
        if (ptrace(PTRACE_DETACH, tid, NULL, NULL) != 0 && !is_our_child(tid))
            waitpid(tid, NULL, WNOHANG | __WALL | __WNOTHREAD);
    }
    g_mutex_lock(&tracees->lock);
    tracees->is_over = true;
    g_cond_signal(&tracees->ending);
    g_mutex_unlock(&tracees->lock);
    if (tracees->reaper)
        g_thread_join(tracees->reaper);
    g_mutex_clear(&tracees->lock);
    g_cond_clear(&tracees->ending);
    g_array_unref(tracees->tids);
    g_free(tracees);
}

/* Of a stop that a wait for children, in another thread of ours, has taken; else 0. */
static int taken_status(int tid)
{
    siginfo_t cause;
    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &cause) != 0)
        return 0;
    bool is_ours = cause.si_code == (SIGTRAP | 0x80) || cause.si_code >> 8 == PTRACE_EVENT_STOP;
    return is_ours ? cause.si_code : cause.si_signo;
}

/*
 * The stop is only looked at: once it is taken, a signal that caused it is lost if we die. Nor does
 * this block, since a thread in an uninterruptible wait, or a frozen one, does not stop.
 */
static enum tracee_stop await_stop(int tid, int64_t deadline, int *signal)
{
    for (int64_t start = clock_now(), now = start; now < deadline; now = clock_now()) {
        siginfo_t news = {0};
        if (waitid(P_PID, tid, &news, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) != 0 ||
            (news.si_pid && news.si_code != CLD_TRAPPED))
            return TRACEE_GONE;
        int status = news.si_pid ? news.si_status : taken_status(tid);
        *signal = status >> 8 || status & 0x80 ? 0 : status;
        if (status)
            return status == (SIGTRAP | 0x80) ? TRACEE_AT_CALL : TRACEE_HALTED;
        if (now - start < EAGER)
            sched_yield();
        else
            g_usleep(20);
    }
    return TRACEE_LATE;
}

/* A signal that comes first is delivered. That uses up the interrupt, so another is asked for. */
static enum tracee_stop await_halt(int tid, int64_t deadline)
{
    int signal;
    enum tracee_stop stop;
    while ((stop = await_stop(tid, deadline, &signal)) == TRACEE_HALTED && signal) {
        restart_interrupted_call(tid);
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
        ptrace(PTRACE_CONT, tid, NULL, (void *)(long)signal);
    }
    return stop;
}

bool tracees_have(const struct tracees *tracees, int tid)
{
    const GArray *tids = tracees->tids;
    for (size_t i = 0; i < tids->len; i++)
        if (g_array_index(tids, int, i) == tid)
            return true;
    return false;
}

gboolean tracees_stop(struct tracees *tracees, const int *tids, size_t count, GError **error)
{
    size_t first = tracees->tids->len;
    for (size_t i = 0; i < count; i++) {
        /* EPERM is also what a thread gives that is exiting. */
        if (!tracees_have(tracees, tids[i]) && seize(tracees, tids[i]))
            ptrace(PTRACE_INTERRUPT, tids[i], NULL, NULL);
    }
    int late = 0;
    int64_t deadline = clock_now() + PATIENCE;
    for (size_t i = first; i < tracees->tids->len; i++) {
        int tid = g_array_index(tracees->tids, int, i);
        int64_t soonest = clock_now() + MILLISECOND;
        enum tracee_stop stop = await_halt(tid, MAX(deadline, soonest));
        if (stop == TRACEE_HALTED)
            restart_interrupted_call(tid);
        late = stop == TRACEE_LATE ? tid : late;
    }
    return !late ||
           fail(error, ERROR_FAILED, "its thread %d does not stop: it may wait for a device", late);
}

/* A signal that only has the number of a fault is blocked, so that the kernel queues it again. */
static bool put_off(int tid, int signal)
{
    siginfo_t cause;
    uint64_t mask;
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &cause) == 0 && cause.si_code <= 0 &&
           ptrace(PTRACE_GETSIGMASK, tid, (void *)sizeof mask, &mask) == 0 &&
           ptrace(PTRACE_SETSIGMASK, tid, (void *)sizeof mask,
                  &(uint64_t){mask | 1ULL << (signal - 1)}) == 0;
}

enum tracee_stop tracee_run_to_call(int tid)
{
    /* All but faults and SIGSTOP are blocked. The latter takes effect once we let go. */
    int signal = 0;
    enum tracee_stop stop;
    int64_t deadline = clock_now() + PATIENCE;
    do {
        ptrace(PTRACE_SYSCALL, tid, NULL, (void *)(long)signal);
        stop = await_stop(tid, deadline, &signal);
    } while (stop == TRACEE_HALTED && (!signal || signal == SIGSTOP || put_off(tid, signal)));
    return stop == TRACEE_HALTED ? TRACEE_FAULTED : stop;
}

enum tracee_stop tracee_await_birth(int tid)
{
    return await_halt(tid, clock_now() + PATIENCE);
}

enum tracee_stop tracee_halt(int tid)
{
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    ptrace(PTRACE_CONT, tid, NULL, NULL);
    return await_halt(tid, clock_now() + PATIENCE);
}
