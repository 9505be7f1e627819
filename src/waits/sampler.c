/* The source that needs no privileges. docs/waits-sampling.md has its method and its limits. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limit.h"
#include "machine/process_choice.h"
#include "waits/sampler_events.h"
#include "waits/sampler_family.h"
#include "waits/sampler_pace.h"

/* A round looks at so many idle threads, or at as many as there are busy ones. */
#define IDLE_PER_ROUND 16
#define EXPECTED_DESCRIPTORS 8000

struct wait_sampling {
    struct sampling sampling;
    struct family *family;
    struct pace pace;
    int first_event, event_refusal;
    GThread *thread;
    GMutex lock;
    GCond stopped;
    bool is_stopped;
    gint is_over;
    int64_t began, ended;
};

static void *open_source(GError **error)
{
    /* A kernel that has the file, but keeps no count, shows zeros. */
    g_autofree char *counters = process_read(AT_FDCWD, "/proc/thread-self/schedstat", NULL);
    if (!counters || g_str_has_prefix(counters, "0 0 0")) {
        fail(error, ERROR_FAILED,
             "sampling needs /proc/PID/schedstat, which is missing or empty here; mount /proc, or "
             "use a kernel with CONFIG_SCHED_INFO");
        return NULL;
    }
    struct wait_sampling *source = g_new0(struct wait_sampling, 1);
    source->first_event = events_open_first();
    source->event_refusal = source->first_event < 0 ? errno : 0;
    source->pace = pace_make();
    g_mutex_init(&source->lock);
    g_cond_init(&source->stopped);
    return source;
}

static gboolean explain_refusal(int pid, GError **error)
{
    g_autofree char *scope = process_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", NULL);
    if (scope && *scope != '0')
        return fail(error, ERROR_FAILED,
                    "process %d cannot be sampled, since Yama's ptrace_scope is %c; run proclens "
                    "with sudo, or %s",
                    pid, *scope,
                    *scope == '1' ? "let it start the program"
                                  : "set kernel.yama.ptrace_scope to 0 or 1");
    return fail(error, ERROR_FAILED,
                "process %d cannot be sampled, since a security policy denies ptrace access to it; "
                "run proclens with sudo, or with CAP_SYS_PTRACE",
                pid);
}

static gboolean check_access(int pid, GError **error)
{
    int fd = process_open_memory(machine_here(), pid, error);
    if (fd < 0)
        return FALSE;
    g_autofree char *call = process_read(fd, "syscall", NULL);
    int cause = errno;
    close(fd);
    if (!call && cause == ENOENT)
        return fail(error, ERROR_FAILED, "sampling needs /proc/%d/syscall, which this kernel lacks",
                    pid);
    return call || cause == ESRCH || explain_refusal(pid, error);
}

static bool do_round(struct wait_sampling *source)
{
    struct sampling *sampling = &source->sampling;
    family_discover(source->family, pace_begin_round(&source->pace));
    sampling->round++;
    sampling->idle_count = sampling->busy_count = 0;
    bool goes_on = family_look(source->family);
    sampling->idle_stride = 1 + sampling->idle_count / MAX(sampling->busy_count, IDLE_PER_ROUND);
    return goes_on;
}

static bool pause_unless_stopped(struct wait_sampling *source)
{
    int64_t deadline = g_get_monotonic_time() + pace_end_round(&source->pace) / 1000;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);
    while (!source->is_stopped && g_cond_wait_until(&source->stopped, &source->lock, deadline))
        continue;
    return !source->is_stopped;
}

static void *sample(void *data)
{
    struct wait_sampling *source = data;
    pace_adopt_thread();
    bool goes_on = do_round(source);
    while (goes_on && pause_unless_stopped(source))
        goes_on = do_round(source);
    source->sampling.idle_stride = 1;
    if (goes_on)
        do_round(source);
    source->ended = clock_now();
    g_atomic_int_set(&source->is_over, !goes_on);
    return NULL;
}

/* Once a process has two threads, each growth of its table of descriptors takes milliseconds. */
static void make_room_for_descriptors(int fd)
{
    limit_raise(RLIMIT_NOFILE);
    long highest = sysconf(_SC_OPEN_MAX) - 1;
    int high_fd = fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(highest, EXPECTED_DESCRIPTORS));
    if (high_fd >= 0)
        close(high_fd);
}

static gboolean start(void *data, const struct wait_task *task, GError **error)
{
    struct wait_sampling *source = data;
    if (!check_access(g_array_index(task->pids, int, 0), error))
        return FALSE;
    make_room_for_descriptors(source->pace.load_fd);
    source->sampling = (struct sampling){.task = *task,
                                         .files = code_files_make(task->code),
                                         .objects = fd_objects_new(task->ledger),
                                         .has_events = source->first_event >= 0,
                                         .idle_stride = 1};
    source->began = clock_now();
    source->family = family_new(&source->sampling, pace_begin_round(&source->pace));
    source->thread = g_thread_new("sampler", sample, source);
    return TRUE;
}

static bool is_over(void *data)
{
    return g_atomic_int_get(&((struct wait_sampling *)data)->is_over);
}

static void add_notes(const struct wait_sampling *source)
{
    const struct wait_task *task = &source->sampling.task;
    int64_t interval = (source->ended - source->began) / (int64_t)source->sampling.round;
    recording_add_note(task->recording, NOTE_ESTIMATED, NO_IMAGE,
                       "the figures are estimates, from a sample every %s; threads and processes "
                       "that live for less may be missed",
                       unit_format(UNIT_NANOSECONDS, interval).text);
    recording_add_profile_note(task->recording, NOTE_HINT, "syscall",
                               "sampling sees only the time that calls were blocked or runnable, "
                               "not the time that they ran or how many they were");
    if (source->event_refusal)
        recording_add_profile_note(
            task->recording, NOTE_INCOMPLETE, "cpu",
            "running time has no stacks, since perf events are refused (%s); "
            "set kernel.perf_event_paranoid to 2, or run proclens with sudo",
            g_strerror(source->event_refusal));
    wait_ledger_set_unknown(task->ledger, "waker", NULL);
    wait_ledger_set_unknown(task->ledger, "handover", NULL);
    wait_ledger_set_unknown(task->ledger, "syscall", "count");
}

static void stop(void *data)
{
    struct wait_sampling *source = data;
    g_mutex_lock(&source->lock);
    source->is_stopped = true;
    g_cond_signal(&source->stopped);
    g_mutex_unlock(&source->lock);
    g_thread_join(g_steal_pointer(&source->thread));
    family_end(source->family);
    add_notes(source);
    code_files_clear(&source->sampling.files);
    fd_objects_free(source->sampling.objects);
}

static void free_source(void *data)
{
    struct wait_sampling *source = data;
    if (source->thread)
        stop(source);
    if (source->first_event >= 0)
        close(source->first_event);
    pace_clear(&source->pace);
    g_mutex_clear(&source->lock);
    g_cond_clear(&source->stopped);
    g_free(source);
}

const struct wait_source_type wait_sampler = {open_source, start, is_over, stop, free_source};
