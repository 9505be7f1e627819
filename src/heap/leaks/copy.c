#include "heap/leaks/copy.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "heap/attach/refusals.h"
#include "heap/attach/tracees.h"
#include "machine/process.h"

/* The process may be in another pid namespace. Of a thread's children, we trace only the copy. */
static int find_child(const struct target *target, const struct copy *copy)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    process_add_children(target->process_fd, copy->parent_tid, pids);
    int pid = pids->len ? g_array_index(pids, int, pids->len - 1) : (int)copy->pid_for_parent;
    return tracee_await_birth(pid) == TRACEE_HALTED ? pid : 0;
}

gboolean copy_make(struct copy *copy, const struct target *target, int tid, uint64_t pid_address,
                   GError **error)
{
    *copy = (struct copy){.process_fd = -1, .memory_fd = -1, .parent_tid = tid};
    if (!refusals_check_forking(target, tid, error))
        return FALSE;
    OWNED(loan) loan = loan_new(tid, target->memory_fd, target->gadgets, "", error);
    if (!loan || !loan_fork(loan, target->memory_fd, pid_address, &copy->pid_for_parent, error))
        return FALSE;
    copy->pid = find_child(target, copy);
    return copy->pid || fail(error, ERROR_FAILED, "the copy was lost");
}

void copy_settle(struct copy *copy, const struct target *target)
{
    ptrace(PTRACE_SETOPTIONS, copy->pid, NULL, (void *)(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD));
    copy->process_fd = process_open(copy->pid);
    copy->memory_fd = openat(copy->process_fd, "mem", O_RDWR | O_CLOEXEC);

    /* Each page that the process writes to is doubled. If memory runs out, the copy is to go. */
    int score_fd = openat(copy->process_fd, "oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score_fd >= 0) {
        dprintf(score_fd, "1000");
        close(score_fd);
    }

    /* Shared descriptors close when the process closes them, but would outlast its exit or exec. */
    uint64_t unused;
    OWNED(loan) loan = loan_new(copy->pid, copy->memory_fd, target->gadgets, "", NULL);
    if (loan)
        loan_system_call(loan, "close", SYS_close_range,
                         LOAN_ARGUMENTS(0, UINT_MAX, CLOSE_RANGE_UNSHARE), &unused, NULL);
}

static bool reap_through(const struct copy *copy, const struct target *target, int tid)
{
    uint64_t unused;
    OWNED(tracees) tracees = tracees_new();
    if (!tracees_stop(tracees, &tid, 1, NULL) || !tracees_have(tracees, tid) ||
        !target_has_same_program(target) || !refusals_check_forking(target, tid, NULL))
        return false;
    OWNED(loan) loan = loan_new(tid, target->memory_fd, target->gadgets, "", NULL);
    if (loan)
        loan_system_call(loan, "wait", SYS_wait4,
                         LOAN_ARGUMENTS(copy->pid_for_parent, 0, __WALL | WNOHANG), &unused, NULL);
    return loan != NULL;
}

void copy_end(struct copy *copy, const struct target *target)
{
    if (!copy->pid)
        return;
    /* It is still ours to wait for, unless it was killed and reaped, and its pid may be another's.
     */
    siginfo_t news;
    if (waitid(P_PID, copy->pid, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) {
        kill(copy->pid, SIGKILL);
        waitid(P_PID, copy->pid, &news, WEXITED | WNOWAIT | __WALL);
        waitpid(copy->pid, NULL, WNOHANG | __WALL);
    }
    close(copy->process_fd);
    close(copy->memory_fd);
    copy->pid = 0;
    if (reap_through(copy, target, copy->parent_tid))
        return;
    g_autoptr(GArray) tids = process_threads(target->process_fd);
    for (size_t i = 0; i < tids->len; i++)
        if (reap_through(copy, target, g_array_index(tids, int, i)))
            break;
}
