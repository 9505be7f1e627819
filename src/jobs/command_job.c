#include "jobs/command_job.h"

#include <sys/resource.h>

#include "base/text.h"
#include "jobs/job_run.h"
#include "jobs/launcher.h"

static gboolean record(const struct command_job *job, struct launcher *launcher,
                       struct collector *collector, struct recording *recording, const char *path,
                       GError **error)
{
    OWNED(recording_writer) writer = recording_writer_open(path, error);
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(pids, launcher->pid);
    struct job_run run = {job->collector, collector, recording, writer, .warn = job->warn};
    if (!writer || !job_run_start(&run, pids, error))
        return FALSE;
    if (!launcher->type->release(launcher, error)) {
        job_run_stop(&run, NULL);
        return FALSE;
    }
    job_run_allow_saving(&run);
    g_autofree char *left_running = launcher->type->wait(launcher);
    job_run_stop(&run, job->progress);

    recording->wait_status = launcher->wait_status;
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
        recording, &(struct collector_setup){job->command, job->options, job->machine}, error);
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
    struct launcher *launcher = job->machine ? remote_launcher_new(job) : local_launcher_new(job);
    gboolean done = launcher->type->prepare(launcher, collector, error);
    if (done) {
        result->path =
            g_strdup(job->path) ?: job_default_path(text_base_name(job->command[0]), launcher->pid);
        done = result->is_saved = record(job, launcher, collector, recording, result->path, error);
    }
    bool has_run = result->is_saved || launcher->wait_status >= 0;
    done &= launcher->type->end(launcher, done ? error : NULL);
    job->collector->free(collector);
    if (has_run)
        result->recording = g_steal_pointer(&recording);
    return done;
}
