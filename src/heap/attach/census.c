#include "heap/attach/census.h"

#include <sys/ptrace.h>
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

static char *read_of_thread(int process_fd, int tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);
    return process_read(process_fd, path, NULL);
}

static char state_of(int process_fd, int tid)
{
    g_autofree char *text = read_of_thread(process_fd, tid, "stat");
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
                            read_of_thread(process_fd, tid, "schedstat"));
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
    UNFIT,
    FIT_AT_A_PINCH, /* a stop stretches its call's timeout, or cuts a write short */
    FIT_RUNNING,
    FIT_ASLEEP, /* the kernel goes on with its call as if nothing had happened */
};

static enum fitness fitness_of(int process_fd, int tid)
{
    static const long seamless[] = {SYS_futex,    SYS_nanosleep,     SYS_clock_nanosleep,
                                    SYS_poll,     SYS_ppoll,         SYS_select,
                                    SYS_pselect6, SYS_wait4,         SYS_waitid,
                                    SYS_pause,    SYS_rt_sigsuspend, SYS_restart_syscall};
    char state = state_of(process_fd, tid);
    if (state != 'S')
        return state == 'R' ? FIT_RUNNING : state == 'Z' || state == 'X' ? UNFIT : FIT_AT_A_PINCH;
    g_autofree char *call = read_of_thread(process_fd, tid, "syscall");
    for (size_t i = 0; call && g_ascii_isdigit(*call) && i < G_N_ELEMENTS(seamless); i++)
        if (strtol(call, NULL, 10) == seamless[i])
            return FIT_ASLEEP;
    /* The threads of io_uring have no stack pointer, and never run the program's code. */
    return call && g_str_has_suffix(call, " 0x0 0x0\n") ? UNFIT : FIT_AT_A_PINCH;
}

static int choose_thread(int process_fd)
{
    g_autoptr(GArray) tids = process_threads(process_fd);
    enum fitness best = UNFIT;
    int chosen = 0;
    for (size_t i = 0; i < tids->len && best != FIT_ASLEEP; i++) {
        enum fitness fitness = fitness_of(process_fd, g_array_index(tids, int, i));
        chosen = fitness > best ? g_array_index(tids, int, i) : chosen;
        best = MAX(best, fitness);
    }
    return chosen;
}

int thread_census_stop_one(const struct thread_census *census, struct tracees *tracees,
                           GError **error)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        int tid = choose_thread(census->process_fd);
        unsigned long message;
        if (!tid)
            return fail(error, ERROR_GONE, "it has ended");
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
    g_autofree char *now = before ? read_of_thread(census->process_fd, tid, "schedstat") : NULL;
    return now && g_str_equal(now, before) && state_of(census->process_fd, tid) != 'R';
}

/* Those that are not in `seen` yet, and are active. */
static GArray *find_active(const struct thread_census *census, GHashTable *seen)
{
    GArray *tids = process_threads(census->process_fd);
    for (size_t i = tids->len; i-- > 0;) {
        int tid = g_array_index(tids, int, i);
        if (!g_hash_table_add(seen, GINT_TO_POINTER(tid)) || has_slept_through(census, tid))
            g_array_remove_index_fast(tids, i);
    }
    return tids;
}

int thread_census_stop_active(const struct thread_census *census, struct tracees *tracees,
                              GError **error)
{
    g_usleep(MAX(census->time + QUIET_TIME - clock_now(), 0) / 1000);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) active = find_active(census, seen);
    int chosen = thread_census_stop_one(census, tracees, error);
    /* A thread may have started another before it stopped. */
    for (int round = 0; chosen && active->len && round < MOST_ROUNDS; round++) {
        if (!tracees_stop(tracees, (const int *)active->data, active->len, error))
            return 0;
        g_array_unref(active);
        active = find_active(census, seen);
    }
    return chosen;
}
