#include "jobs/attach_job.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/limit.h"
#include "jobs/job_run.h"
#include "machine/process.h"
#include "machine/process_choice.h"

#define CHECK_INTERVAL (20 * MILLISECOND)

static gboolean check_process(int pid, GError **error)
{
    if (pid == getpid())
        return fail(error, ERROR_FAILED, "process %d is proclens itself", pid);
    int process_fd = process_open_memory(machine_here(), pid, error);
    return process_fd >= 0 && close(process_fd) == 0;
}

/* The pid that people know of a server is often that of a master, which does no work. */
static void note_children(struct recording *recording, int pid)
{
    int process_fd = process_open_memory(machine_here(), pid, NULL);
    if (process_fd < 0)
        return;
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(int));
    process_add_children(process_fd, pid, children);
    close(process_fd);
    if (children->len > (pid == getppid()))
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "the children that it had already are left out; --tree adds them");
}

/* A descendant that cannot be read is left out, but a process that the user named is an error. */
static GArray *choose_processes(const struct attach_job *job, struct recording *recording,
                                GError **error)
{
    g_autoptr(GArray) pids = processes_choose(machine_here(), job->words, false, false, error);
    if (!pids)
        return NULL;
    for (size_t i = 0; i < pids->len; i++)
        if (!check_process(g_array_index(pids, int, i), error))
            return NULL;
    size_t named = pids->len;
    if (job->tree)
        processes_add_descendants(machine_here(), pids);
    else if (named == 1)
        note_children(recording, g_array_index(pids, int, 0));
    for (size_t i = pids->len; i-- > named;) {
        g_autoptr(GError) failure = NULL;
        if (check_process(g_array_index(pids, int, i), &failure))
            continue;
        if (errno == EACCES)
            recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s", failure->message);
        g_array_remove_index(pids, i);
    }
    return g_steal_pointer(&pids);
}

static void wait_for_end(const struct attach_job *job, struct collector *collector)
{
    for (int64_t started = clock_now(); !job->collector->is_over(collector);) {
        int64_t passed = clock_now() - started;
        int64_t left = job->duration ? job->duration - passed : CHECK_INTERVAL;
        progress_report(job->progress, "recording (Ctrl-C ends it)",
                        job->duration ? (size_t)(passed / SECOND) : 0,
                        (size_t)(job->duration / SECOND));
        if (left <= 0 || !job_wait(job->cancel_fd, MIN(left, CHECK_INTERVAL)))
            return;
    }
}

gboolean attach_job_run(const struct attach_job *job, struct job_result *result, GError **error)
{
    *result = (struct job_result){0};
    OWNED(recording) recording = recording_new(job->collector->name);
    g_autoptr(GArray) pids = choose_processes(job, recording, error);
    if (!pids)
        return FALSE;
    result->path =
        job_describe_target(machine_here(), recording, g_array_index(pids, int, 0), job->path);
    limit_raise(RLIMIT_NOFILE);
    struct collector *collector = job->collector->prepare(
        recording, &(struct collector_setup){.options = job->options}, error);
    if (!collector)
        return FALSE;
    OWNED(recording_writer) writer = recording_writer_open(result->path, error);
    struct job_run run = {job->collector, collector, recording, writer, .warn = job->warn};
    bool has_started = writer && job_run_start(&run, pids, error);
    if (has_started) {
        job_run_allow_saving(&run);
        wait_for_end(job, collector);
        job_run_stop(&run, job->progress);
    }
    job->collector->free(collector);
    if (!has_started)
        return FALSE;
    result->recording = g_steal_pointer(&recording);
    return job_run_save(&run, job->progress, error);
}
