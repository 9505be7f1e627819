#include "jobs/snapshot_job.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/process_choice.h"
#include "recording/file.h"

/* A longer series lives in its file alone, and is read back at its end. */
#define MOST_KEPT_SNAPSHOTS 100

struct run {
    const struct snapshot_job *job;
    struct machine *machine;
    struct recording *recording;
    struct series *series;
    struct recording_writer *writer;
    const GArray *roots; /* the pids that the user named */
    const char *path;
};

static void add_descendants(const struct run *run)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < run->roots->len; i++)
        if (series_follows(run->series, g_array_index(run->roots, int, i)))
            g_ptr_array_add(words, g_strdup_printf("%d", g_array_index(run->roots, int, i)));
    g_autoptr(GArray) pids =
        words->len ? processes_choose(run->machine, words, true, true, NULL) : NULL;
    for (size_t i = 0; pids && i < pids->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (!series_add_process(run->series, g_array_index(pids, int, i), &failure) &&
            errno == EACCES)
            recording_add_note(run->recording, NOTE_INCOMPLETE, NO_IMAGE, "%s", failure->message);
    }
}

/* False if the job is cancelled. */
static bool wait_until(const struct run *run, int64_t time, size_t taken)
{
    int64_t left;
    do {
        progress_report(run->job->progress, "taking snapshots (Ctrl-C ends the series)", taken,
                        run->job->count);
        int64_t now = clock_now();
        left = CLAMP(time - now, 0, 100 * MILLISECOND);
        if (!job_wait(run->job->cancel_fd, left))
            return false;
    } while (left);
    return true;
}

static gboolean finish_without_link(const struct run *run, GError **error)
{
    g_autoptr(GError) cause = NULL;
    machine_check(run->machine, &cause);
    guint count = run->recording->snapshots->len;
    recording_add_note(run->recording, NOTE_INCOMPLETE, NO_IMAGE,
                       "the series ends at snapshot %u: %s", count, cause->message);
    return recording_writer_finish(run->writer, run->recording, error) &&
           fail(error, ERROR_FAILED, "%s; %s has the snapshots so far", cause->message, run->path);
}

static bool is_long(const struct run *run)
{
    return run->recording->snapshots->len > MOST_KEPT_SNAPSHOTS &&
           !recording_is_discarded(run->path);
}

static gboolean take_series(const struct run *run, GError **error)
{
    const struct snapshot_job *job = run->job;
    int64_t origin = clock_now(), due = origin;
    for (int64_t taken = 0;;) {
        if (job->tree)
            add_descendants(run);
        if (!series_take(run->series, clock_now() - origin, taken ? NULL : error)) {
            if (!taken)
                return FALSE;
            if (!machine_check(run->machine, NULL))
                return finish_without_link(run, error);
            break;
        }
        run->recording->duration = clock_now() - origin;
        if (++taken == job->count)
            break;
        if (is_long(run) ? !recording_writer_shed(run->writer, run->recording, error)
                         : !recording_writer_save(run->writer, run->recording, error))
            return FALSE;
        int64_t now = clock_now();
        due = MAX(due + job->interval, now);
        if (!wait_until(run, due, taken))
            break;
    }
    series_finish(run->series);
    return recording_writer_finish(run->writer, run->recording, error);
}

gboolean snapshot_job_run(const struct snapshot_job *job, struct job_result *result, GError **error)
{
    *result = (struct job_result){0};
    struct machine *machine = job->machine ?: machine_here();
    if (job->options.leaks && machine_host(machine))
        return fail(error, ERROR_USAGE, SNAPSHOT_NO_REMOTE_LEAKS);
    g_autoptr(GArray) roots = processes_choose(machine, job->words, false, false, error);
    if (!roots)
        return FALSE;
    OWNED(recording) recording = recording_new("snapshot");
    OWNED(series) series = series_new(machine, recording, job->options);
    for (size_t i = 0; i < roots->len; i++) {
        if (!series_add_process(series, g_array_index(roots, int, i), error)) {
            machine_check(machine, error);
            return FALSE;
        }
    }
    result->path = job_describe_target(machine, recording, g_array_index(roots, int, 0), job->path);
    OWNED(recording_writer) writer = recording_writer_open(result->path, error);
    if (!writer)
        return FALSE;

    struct run run = {job, machine, recording, series, writer, roots, result->path};
    gboolean done = take_series(&run, error);
    progress_report(job->progress, NULL, 0, 0);
    if (is_long(&run) && !job->needs_only_notes) {
        result->recording = done ? recording_read(result->path, error) : NULL;
        if (result->recording)
            g_clear_pointer(&result->recording->source, g_free);
        return result->recording != NULL;
    }
    if (recording->snapshots->len)
        result->recording = g_steal_pointer(&recording);
    return done;
}
