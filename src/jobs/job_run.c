#include "jobs/job_run.h"

#include "base/clock.h"

/* What fails here is tried again, and reported, at the end. */
static void save_so_far(void *context)
{
    struct job_run *run = context;
    run->recording->duration = clock_now() - run->origin;
    if (g_atomic_int_get(&run->may_save))
        recording_writer_save(run->writer, run->recording, NULL);
}

gboolean job_run_start(struct job_run *run, const GArray *pids, GError **error)
{
    const GArray *notes = run->recording->notes;
    for (size_t i = 0; run->warn && i < notes->len; i++)
        run->warn(g_array_index(notes, struct note, i).text);
    run->origin = clock_now();
    if (run->type->start(run->collector,
                         &(struct collector_run){pids, run->origin, save_so_far, run, run->warn},
                         error))
        return TRUE;
    run->type->finish(run->collector, NULL);
    return FALSE;
}

void job_run_allow_saving(struct job_run *run)
{
    g_atomic_int_set(&run->may_save, TRUE);
}

void job_run_stop(struct job_run *run, struct progress *progress)
{
    int64_t duration = clock_now() - run->origin;
    g_atomic_int_set(&run->may_save, FALSE);
    run->type->finish(run->collector, progress);
    run->recording->duration = duration;
}

gboolean job_run_save(struct job_run *run, struct progress *progress, GError **error)
{
    progress_report(progress, "saving", 0, 0);
    gboolean saved = recording_writer_finish(run->writer, run->recording, error);
    progress_report(progress, NULL, 0, 0);
    return saved;
}
