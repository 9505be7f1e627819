#include "files/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "files/keeper_call.h"
#include "files/keeper_exec.h"
#include "machine/process.h"
#include "machine/status.h"
#include "probe/launch.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define POLLING (MILLISECOND / 10)

static void task_free(void *item)
{
    g_free(((struct task *)item)->pending);
    g_free(item);
}

static struct task *find_task(const struct keeper *keeper, int tid)
{
    return g_hash_table_lookup(keeper->tasks, GINT_TO_POINTER(tid));
}

static struct task *add_task(struct keeper *keeper, int tid, int pid, int parent_pid)
{
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.tid = tid, .pid = pid};
    g_hash_table_insert(keeper->tasks, GINT_TO_POINTER(tid), task);
    if (tid == pid) {
        char directory[PATH_MAX];
        task_read_path(task, AT_FDCWD, directory);
        keeper_emit(keeper, task, (struct file_record){.kind = RECORD_FORK, .number = parent_pid},
                    (const char *const[RECORD_STRINGS]){directory});
    }
    return task;
}

/* A new task may stop before its parent has told of it. */
static struct task *add_unannounced(struct keeper *keeper, int tid)
{
    int process_fd = process_open(tid);
    struct process_status status = {.pid = tid};
    struct process_stat stat = {0};
    process_read_status(process_fd, &status);
    process_read_stat(process_fd, &stat);
    close(process_fd);
    return add_task(keeper, tid, status.pid > 0 ? (int)status.pid : tid, stat.parent_pid);
}

static int event_message(const struct task *task)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, task->tid, NULL, &message);
    return (int)message;
}

static void see_child(struct keeper *keeper, const struct task *parent)
{
    int tid = event_message(parent);
    siginfo_t unused;
    /* It may have come and gone already. */
    if (!tid || find_task(keeper, tid) ||
        waitid(P_PID, tid, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return;
    bool is_thread = tgkill(parent->pid, tid, 0) == 0 || errno == EPERM;
    add_task(keeper, tid, is_thread ? parent->pid : tid, parent->pid);
}

/* Its threads may have been killed inside a wrapper. */
static void free_lanes(const struct keeper *keeper, int pid)
{
    for (struct lane *lane = keeper->lanes->lanes + 1; lane < keeper->lanes->lanes + LANE_COUNT;
         lane++)
        if (__atomic_load_n(&lane->owner, __ATOMIC_RELAXED) == (uint32_t)pid)
            __atomic_store_n(&lane->owner, 0, __ATOMIC_RELEASE);
}

/* A thread that execs takes the leader's place, and its own tid is never heard of again. */
static void see_exec(struct keeper *keeper, struct task *leader)
{
    struct task *thread = find_task(keeper, event_message(leader));
    if (thread && thread != leader) {
        g_free(leader->pending);
        leader->pending = g_steal_pointer(&thread->pending);
        g_hash_table_remove(keeper->tasks, GINT_TO_POINTER(thread->tid));
    }
    free_lanes(keeper, leader->pid);
    keeper_see_exec(keeper, leader);
    g_clear_pointer(&leader->pending, g_free);
}

static void see_end(struct keeper *keeper, const struct task *task, int status)
{
    if (task->tid == task->pid) {
        free_lanes(keeper, task->pid);
        keeper_emit(keeper, task, (struct file_record){.kind = RECORD_EXIT, .number = status},
                    (const char *const[RECORD_STRINGS]){NULL});
    }
    g_hash_table_remove(keeper->tasks, GINT_TO_POINTER(task->tid));
}

static void see_stop(struct keeper *keeper, struct task *task, int status)
{
    int signal = WSTOPSIG(status), event = status >> 16;
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        ptrace(PTRACE_LISTEN, task->tid, NULL, NULL); /* job control, which lasts until SIGCONT */
        return;
    }
    if (signal == SYSCALL_STOP)
        keeper_leave_call(keeper, task);
    else if (event == PTRACE_EVENT_SECCOMP)
        keeper_enter_call(keeper, task);
    else if (event == PTRACE_EVENT_EXEC)
        see_exec(keeper, task);
    else if (event && event != PTRACE_EVENT_STOP)
        see_child(keeper, task);
    ptrace(task->pending ? PTRACE_SYSCALL : PTRACE_CONT, task->tid, NULL,
           event || signal == SYSCALL_STOP ? 0L : (long)signal);
}

/* "0.52 0.58 0.59 2/467 12345" has the number of tasks that can run, of which we are one. */
static bool processors_suffice(int load_fd, long processors)
{
    char text[64] = "";
    const char *slash = pread(load_fd, text, sizeof text - 1, 0) > 0 ? strchr(text, '/') : NULL;
    const char *space = slash ? memrchr(text, ' ', slash - text) : NULL;
    return space && strtol(space, NULL, 10) <= processors;
}

/* Stops come in bursts, and waking an idle processor costs more than handling one. */
static int next_change(int *status, bool polls)
{
    for (int64_t deadline = clock_now() + POLLING; polls && clock_now() < deadline;) {
        int tid = waitpid(-1, status, __WALL | WNOHANG);
        if (tid)
            return tid;
    }
    return (int)TEMP_FAILURE_RETRY(waitpid(-1, status, __WALL));
}

static void trace(struct keeper *keeper)
{
    int status, load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    long processors = g_get_num_processors();
    for (int tid; (tid = next_change(&status, processors_suffice(load_fd, processors))) > 0;) {
        struct task *task = find_task(keeper, tid);
        if (WIFSTOPPED(status))
            see_stop(keeper, task ?: add_unannounced(keeper, tid), status);
        else if (task)
            see_end(keeper, task, status);
    }
    __atomic_store_n(&keeper->lanes->keeper_done, 1, __ATOMIC_RELEASE);
}

/* It must keep no pipe, terminal or folder of the user's in use, and die with no group. */
static void detach(int lanes_fd, int link_fd)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "proclens-keeper");
    int low = MIN(lanes_fd, link_fd), high = MAX(lanes_fd, link_fd);
    for (int fd = 0; fd < high; fd++)
        if (fd != low)
            close(fd);
    closefrom(high + 1);
    if (chdir("/") != 0)
        _exit(1);
}

static _Noreturn void be_the_keeper(struct keeper_order order, int link_fd, int recorder_pid)
{
    enum {
        OPTIONS = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                  PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE
    };
    detach(order.lanes_fd, link_fd);
    struct keeper keeper = {
        .lanes = order.lanes,
        .recorder_pid = recorder_pid,
        .library = order.library,
        .ignores_setuid = launch_filter_ignores_setuid(),
        .tasks = g_hash_table_new_full(NULL, NULL, NULL, task_free),
        .programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    int pid;
    if (read(link_fd, &pid, sizeof pid) != sizeof pid)
        _exit(0);
    int cause = ptrace(PTRACE_SEIZE, pid, NULL, (long)OPTIONS) == 0 ? 0 : errno;
    /* Container profiles allow the two together, but a filter need not. */
    if (!cause && task_read(&(struct task){pid, pid, NULL}, (uintptr_t)&pid, &(char){0}, 1) < 0 &&
        errno != EFAULT)
        cause = errno;
    send(link_fd, &cause, sizeof cause, MSG_NOSIGNAL);
    close(link_fd);
    if (!cause) {
        add_task(&keeper, pid, pid, 0);
        trace(&keeper);
    }
    _exit(0);
}

int keeper_start(struct keeper_order order, int *link_fd, GError **error)
{
    int ends[2], recorder_pid = getpid(), pid = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        if ((pid = fork()) == 0)
            be_the_keeper(order, ends[1], recorder_pid);
        close(ends[1]);
        *link_fd = ends[0];
    }
    if (pid < 0)
        fail_errno(error, "cannot start the keeper");
    return pid;
}

gboolean keeper_attach(int link_fd, int pid, GError **error)
{
    int cause = EPERM; /* a sandbox may kill the keeper for trying */
    send(link_fd, &pid, sizeof pid, MSG_NOSIGNAL);
    if (recv(link_fd, &cause, sizeof cause, 0) == sizeof cause && !cause)
        return TRUE;
    return fail(
        error, ERROR_FAILED,
        "ptrace is refused here (%s). In a container add --cap-add SYS_PTRACE; "
        "kernel.yama.ptrace_scope must be 0 or 1; and no debugger, strace or other proclens "
        "may be tracing proclens",
        g_strerror(cause));
}
