#include "heap/attach/census.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/process.h"

#define QUIET_TIME (5 * MILLISECOND)
#define MOST_ROUNDS 16

struct thread_census {
    int process_fd;
    int64_t time;
    GHashTable *counters; /* from the tid of a sleeping thread to the text of its schedstat */
};

static char state_of(int process_fd, int tid)
{
    g_autofree char *text = process_read_thread(process_fd, tid, "stat");
    struct process_stat stat;
    return text && process_stat_parse(text, &stat) ? stat.state : 'X';
}

struct thread_census *thread_census_new(int process_fd)
{
    struct thread_census *census = g_new(struct thread_census, 1);
    *census =
        (struct thread_census){process_fd, 0, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GArray) tids = process_threads(process_fd);
    for (size_t i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        g_hash_table_insert(census->counters, GINT_TO_POINTER(tid),
                            process_read_thread(process_fd, tid, "schedstat"));
    }
    census->time = clock_now();
    return census;
}

void thread_census_free(struct thread_census *census)
{
    g_hash_table_unref(census->counters);
    g_free(census);
}

enum fitness {
    GONE,
    WRITING,        /* a stop would cut its call short */
    UNFIT,          /* a stop would not take effect for some time, or be of no use */
    FIT_AT_A_PINCH, /* a stop stretches its call's timeout */
    FIT_RUNNING,
    FIT_ASLEEP, /* the kernel goes on with its call as if nothing had happened */
};

static bool is_among(long call, const long *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (calls[i] == call)
            return true;
    return false;
}

/* The text is the call's number, six arguments, and the stack and instruction pointers. */
static enum fitness fitness_in_call(const char *text)
{
    static const long seamless[] = {SYS_futex,    SYS_nanosleep,     SYS_clock_nanosleep,
                                    SYS_poll,     SYS_ppoll,         SYS_select,
                                    SYS_pselect6, SYS_wait4,         SYS_waitid,
                                    SYS_pause,    SYS_rt_sigsuspend, SYS_restart_syscall};
    static const long piecemeal[] = {SYS_write,    SYS_writev,   SYS_pwritev2, SYS_sendto,
                                     SYS_sendmsg,  SYS_sendmmsg, SYS_sendfile, SYS_splice,
                                     SYS_vmsplice, SYS_recvmmsg};
    if (!g_ascii_isdigit(*text))
        return FIT_RUNNING;
    long words[5];
    char *at = (char *)text;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = (long)strtoul(at, &at, 0);
    long call = words[0], flags = call == SYS_recvfrom  ? words[4]
                                  : call == SYS_recvmsg ? words[3]
                                                        : 0;
    if (is_among(call, piecemeal, G_N_ELEMENTS(piecemeal)) || flags & MSG_WAITALL)
        return WRITING;
    /* The threads of io_uring have no stack pointer, and never run the program's code. */
    if (g_str_has_suffix(text, " 0x0 0x0\n"))
        return UNFIT;
    return is_among(call, seamless, G_N_ELEMENTS(seamless)) ? FIT_ASLEEP : FIT_AT_A_PINCH;
}

static enum fitness fitness_of(int process_fd, int tid)
{
    char state = state_of(process_fd, tid);
    if (state == 'Z' || state == 'X')
        return GONE;
    g_autofree char *call = process_read_thread(process_fd, tid, "syscall");
    return state == 'D' ? UNFIT : call ? fitness_in_call(call) : FIT_AT_A_PINCH;
}

bool thread_may_be_stopped(int process_fd, int tid)
{
    return fitness_of(process_fd, tid) > UNFIT;
}

gboolean threads_await_no_write(int process_fd, GError **error)
{
    int writer = 0;
    for (int64_t deadline = clock_now() + SECOND; clock_now() < deadline; g_usleep(1000)) {
        g_autoptr(GArray) tids = process_threads(process_fd);
        writer = 0;
        for (size_t i = 0; !writer && i < tids->len; i++)
            if (fitness_of(process_fd, g_array_index(tids, int, i)) == WRITING)
                writer = g_array_index(tids, int, i);
        if (!writer)
            return TRUE;
    }
    return fail(
        error, ERROR_BUSY,
        "its thread %d waits in a write that a stop would cut short; try again when that is over",
        writer);
}

/* The first thread comes last: while it is traced, ignored signals wake the others. */
static enum fitness choose_thread(int process_fd, int *chosen)
{
    g_autoptr(GArray) tids = process_threads(process_fd);
    enum fitness best = GONE;
    for (size_t i = 1; i <= tids->len && best != FIT_ASLEEP; i++) {
        int tid = g_array_index(tids, int, i % tids->len);
        enum fitness fitness = fitness_of(process_fd, tid);
        *chosen = fitness > best ? tid : *chosen;
        best = MAX(best, fitness);
    }
    return best;
}

int threads_stop_one(int process_fd, struct tracees *tracees, GError **error)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        int tid = 0;
        enum fitness fitness = choose_thread(process_fd, &tid);
        unsigned long message;
        if (fitness == GONE)
            return fail(error, ERROR_GONE, "it has ended");
        if (fitness <= UNFIT)
            return fail(error, ERROR_BUSY,
                        "it waits for a device, or in a write that a stop would cut short; try "
                        "again when that is over");
        if (!tracees_stop(tracees, &tid, 1, error))
            return 0;
        if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message) == 0)
            return tid;
    }
    return fail(error, ERROR_DENIED, "the kernel does not let us trace its threads");
}

static bool has_slept_through(const struct thread_census *census, int tid)
{
    const char *before = g_hash_table_lookup(census->counters, GINT_TO_POINTER(tid));
    g_autofree char *now =
        before ? process_read_thread(census->process_fd, tid, "schedstat") : NULL;
    return now && g_str_equal(now, before) && state_of(census->process_fd, tid) != 'R';
}

/* Those that are not in `seen` yet, and are active. */
static GArray *find_active(const struct thread_census *census, GHashTable *seen)
{
    GArray *tids = process_threads(census->process_fd);
    for (size_t i = tids->len; i-- > 0;) {
        int tid = g_array_index(tids, int, i);
        if (!g_hash_table_add(seen, GINT_TO_POINTER(tid)) || has_slept_through(census, tid) ||
            !thread_may_be_stopped(census->process_fd, tid))
            g_array_remove_index_fast(tids, i);
    }
    return tids;
}

int thread_census_stop_active(const struct thread_census *census, struct tracees *tracees,
                              GError **error)
{
    int64_t left = census->time + QUIET_TIME - clock_now();
    g_usleep(MAX(left, 0) / 1000);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) active = find_active(census, seen);
    int chosen = threads_stop_one(census->process_fd, tracees, error);
    /* A thread may have started another before it stopped. */
    for (int round = 0; chosen && active->len && round < MOST_ROUNDS; round++) {
        if (!tracees_stop(tracees, (const int *)active->data, active->len, error))
            return 0;
        g_array_unref(active);
        active = find_active(census, seen);
    }
    return chosen;
}
