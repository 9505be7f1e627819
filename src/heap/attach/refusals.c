#include "heap/attach/refusals.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <unistd.h>

#include "base/error.h"
#include "heap/attach/census.h"
#include "heap/attach/filters.h"
#include "heap/attach/tracees.h"
#include "heap/tap.h"
#include "machine/process.h"
#include "probe/program.h"

#define MOST_FILTERED_THREADS 256
#define START_IT "start it with 'proclens heap -- CMD'"

/* The rest of the line of /proc/PID/status that starts with this name; "" if there is none. */
static const char *field_of(const char *status, const char *name)
{
    g_autofree char *start = g_strconcat("\n", name, ":\t", NULL);
    const char *found = status ? strstr(status, start) : NULL;
    return found ? found + strlen(start) : "";
}

static long number_of(const char *status, const char *name)
{
    return strtol(field_of(status, name), NULL, 10);
}

static gboolean check_program(const struct target *target, GError **error)
{
    static const char *const causes[OBSTACLE_COUNT] = {
        [OBSTACLE_STATIC] = "it is a static program; link it dynamically",
        [OBSTACLE_GO] = ("it is a Go program, whose heap bypasses malloc; use Go's heap profile "
                         "(net/http/pprof), which 'proclens report' opens"),
        [OBSTACLE_32_BIT] = "it is a 32-bit program; 'proclens snapshot' works on it",
        [OBSTACLE_FOREIGN] = "it is for another processor",
        [OBSTACLE_SANITIZER] =
            "it has the allocator of ASan or another sanitizer; build it without",
    };
    const char *cause = causes[program_obstacle(target->process_fd, "exe", (char *[]){NULL})];
    return !cause || fail(error, ERROR_FAILED, "%s", cause);
}

/* `way_round` is what to do without root. */
static gboolean check_permission(const struct target *target, const char *way_round, GError **error)
{
    g_autofree char *yama = process_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", NULL);
    if (target->memory_fd >= 0)
        return TRUE;
    if (!yama || *yama == '0')
        return fail(error, ERROR_DENIED, "we may not trace it; run proclens as root, or %s",
                    way_round);
    return fail(error, ERROR_DENIED, "Yama forbids it (kernel.yama.ptrace_scope is %c); %s%s",
                *yama, *yama < '3' ? "run proclens as root, or " : "", way_round);
}

static gboolean check_recorders(const struct target *target, GError **error)
{
    const struct mapping *session = target_session(target);
    uint32_t recorder = 0;
    if (session)
        pread(target->memory_fd, &recorder, sizeof recorder,
              (off_t)(session->start + offsetof(struct heap_session, recorder)));
    bool is_preloaded = false;
    for (size_t i = 0; i < target->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(target->mappings, struct mapping, i);
        is_preloaded |= heap_owns_mapping(mapping) && !g_str_has_prefix(mapping->name, "/memfd:");
    }
    return !(is_preloaded || recorder & FUTEX_TID_MASK) ||
           fail(error, ERROR_BUSY, "%s; 'proclens snapshot %d' shows its heap",
                is_preloaded ? "it was started under proclens" : "another proclens tracks it",
                target->pid);
}

static gboolean check_tracer(const char *status, GError **error)
{
    long tracer = number_of(status, "TracerPid");
    return !tracer || fail(error, ERROR_BUSY,
                           "process %ld traces it; end that debugger or tracer first", tracer);
}

static gboolean check_borrowing(const char *status, GError **error)
{
    if (*field_of(status, "State") == 'T')
        return fail(error, ERROR_FAILED, "it is stopped; send it SIGCONT first");
    if (g_str_has_prefix(field_of(status, "x86_Thread_features"), "shstk"))
        return fail(error, ERROR_FAILED,
                    "it has a shadow stack, which allows no call from outside; " START_IT);
    return number_of(status, "Seccomp") != SECCOMP_MODE_STRICT ||
           fail(error, ERROR_FAILED, "it is in seccomp's strict mode, which would kill it");
}

gboolean refusals_check(const struct target *target, GError **error)
{
    if (!check_program(target, error) || !check_permission(target, START_IT, error) ||
        !check_recorders(target, error))
        return FALSE;
    g_autoptr(GArray) tids = process_threads(target->process_fd);
    for (size_t i = 0; i < tids->len; i++) {
        g_autofree char *status =
            process_read_thread(target->process_fd, g_array_index(tids, int, i), "status");
        if (!check_tracer(status, error) || !check_borrowing(status, error))
            return FALSE;
    }
    return TRUE;
}

/* Whether we have as many filters, as two processes of one container do. */
static bool shares_filters(const char *status)
{
    g_autofree char *ours = process_read(AT_FDCWD, "/proc/self/status", NULL);
    return number_of(ours, "Seccomp") &&
           number_of(ours, "Seccomp_filters") == number_of(status, "Seccomp_filters");
}

static gboolean check_filters_of(int tid, const char *status, bool *may_connect, GError **error)
{
    OWNED(filters) filters = filters_read(tid);
    if (!filters)
        return shares_filters(status) ||
               fail(error, ERROR_DENIED,
                    "it has a seccomp filter that might kill it, and that only root "
                    "can read; run proclens as root, outside any container");
    *may_connect &= filters_allow_connecting(filters);
    const char *call = filters_find_obstacle(filters);
    return !call || fail(error, ERROR_FAILED,
                         "its seccomp filter forbids %s, which tracking needs; allow that, or "
                         "run it without the filter",
                         call);
}

gboolean refusals_check_borrowing(const struct target *target, int tid, GError **error)
{
    g_autofree char *status = process_read_thread(target->process_fd, tid, "status");
    return check_borrowing(status, error) &&
           (!number_of(status, "Seccomp") || check_filters_of(tid, status, &(bool){true}, error));
}

/* Threads mostly inherit their filters. So of very many, equally many filters are taken as equal.
 */
gboolean refusals_check_filters(const struct target *target, bool *may_connect, GError **error)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) tids = process_threads(target->process_fd);
    *may_connect = true;
    for (size_t i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        g_autofree char *status = process_read_thread(target->process_fd, tid, "status");
        void *count = GINT_TO_POINTER(number_of(status, "Seccomp_filters"));
        if (!number_of(status, "Seccomp") || !thread_may_be_stopped(target->process_fd, tid) ||
            (!g_hash_table_add(counts, count) && i >= MOST_FILTERED_THREADS))
            continue;
        OWNED(tracees) tracees = tracees_new();
        if (filters_are_readable() && !tracees_stop(tracees, &tid, 1, error))
            return FALSE;
        if ((!filters_are_readable() || tracees_have(tracees, tid)) &&
            !check_filters_of(tid, status, may_connect, error))
            return FALSE;
    }
    return TRUE;
}

gboolean refusals_check_reading(const struct target *target, GError **error)
{
    return check_permission(target, "scan at the exit of a command that stays dumpable", error);
}

gboolean refusals_explain_running(const struct target *target, int tid, GError **error)
{
    g_autofree char *status = process_read_thread(target->process_fd, tid, "status");
    if (!status || strchr("ZX", *field_of(status, "State")))
        return TRUE;
    return check_tracer(status, error) &&
           fail(error, ERROR_DENIED,
                "ptrace is not allowed here, so its threads cannot be stopped; "
                "a seccomp filter or a security module forbids it");
}

gboolean refusals_check_forking(const struct target *target, int tid, GError **error)
{
    g_autofree char *status = process_read_thread(target->process_fd, tid, "status");
    if (!check_borrowing(status, NULL))
        return fail(error, ERROR_FAILED, "it has a shadow stack, or is in seccomp's strict mode");
    if (!number_of(status, "Seccomp"))
        return TRUE;
    OWNED(filters) filters = filters_read(tid);
    return (filters ? filters_allow_forking(filters) : shares_filters(status)) ||
           fail(error, ERROR_DENIED, "its seccomp filter %s a fork",
                filters ? "forbids" : "may forbid");
}
