#include "jobs/command_job.h"

#include <sys/resource.h>

#include "base/text.h"
#include "jobs/job_run.h"
#include "jobs/supervisor.h"

static gboolean record(const struct command_job *job, struct supervisor *supervisor,
                       struct collector *collector, struct recording *recording, const char *path,
                       GError **error)
{
    OWNED(recording_writer) writer = recording_writer_open(path, error);
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(pids, supervisor->launch.pid);
    struct job_run run = {job->collector, collector, recording, writer, .warn = job->warn};
    if (!writer || !job_run_start(&run, pids, error))
        return FALSE;
    if (!supervisor_release(supervisor, error)) {
        job_run_stop(&run, NULL);
        return FALSE;
    }
    job_run_allow_saving(&run);
    supervisor_wait(supervisor);
    g_autofree char *left_running =
        supervisor_wait_for_rest(supervisor, job->wait_for_all, job->progress);
    job_run_stop(&run, job->progress);

    recording->wait_status = supervisor->wait_status;
    if (left_running)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s", left_running);
    return job_run_save(&run, job->progress, error);
}

/* A collector makes files, memory files too. The command still gets the user's limit on their size.
 */
static struct collector *prepare(const struct command_job *job, struct recording *recording,
                                 GError **error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    sighandler_t before = signal(SIGXFSZ, SIG_IGN);
    struct collector *collector = job->collector->prepare(
        recording, &(struct collector_setup){job->command, job->options}, error);
    signal(SIGXFSZ, before);
    setrlimit(RLIMIT_FSIZE, &limit);
    return collector;
}

gboolean command_job_run(const struct command_job *job, struct job_result *result, GError **error)
{
    *result = (struct job_result){0};
    OWNED(recording) recording = recording_new(job->collector->name);
    recording->command = g_strdupv(job->command);
    struct collector *collector = prepare(job, recording, error);
    if (!collector)
        return FALSE;
    struct supervisor supervisor;
    gboolean done = supervisor_prepare(&supervisor, job->command, collector, job->quiet, error);
    if (done) {
        result->path =
            g_strdup(job->path)
                ?: job_default_path(text_base_name(job->command[0]), supervisor.launch.pid);
        done = record(job, &supervisor, collector, recording, result->path, error);
    }
    supervisor_end(&supervisor);
    job->collector->free(collector);
    if (supervisor.wait_status >= 0)
        result->recording = g_steal_pointer(&recording);
    return done;
}
