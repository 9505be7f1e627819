#include "jobs/command_job.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/text.h"
#include "files/collector.h"
#include "heap/collector.h"
#include "jobs/supervisor.h"
#include "recording/file.h"

struct saving {
    struct recording_writer *writer;
    struct recording *recording;
    int64_t origin;
    gint allowed; /* once the command runs: one that cannot must not displace an older recording */
};

/* What fails here is tried again, and reported, at the end. */
static void save_so_far(void *context)
{
    struct saving *saving = context;
    saving->recording->duration = clock_now() - saving->origin;
    if (g_atomic_int_get(&saving->allowed))
        recording_writer_save(saving->writer, saving->recording, NULL);
}

static gboolean record(const struct command_job *job, struct supervisor *supervisor,
                       const struct collector_type *type, struct collector *collector,
                       struct recording *recording, const char *path, GError **error)
{
    OWNED(recording_writer) writer = recording_writer_open(path, error);
    if (!writer)
        return FALSE;
    for (size_t i = 0; job->warn && i < recording->notes->len; i++)
        job->warn(g_array_index(recording->notes, struct note, i).text);
    struct saving saving = {writer, recording, clock_now(), FALSE};
    if (!type->start(
            collector,
            &(struct collector_run){supervisor->launch.pid, saving.origin, save_so_far, &saving},
            error) ||
        !supervisor_release(supervisor, error)) {
        type->finish(collector, NULL);
        return FALSE;
    }
    g_atomic_int_set(&saving.allowed, TRUE);
    supervisor_wait(supervisor);
    g_autofree char *left_running =
        supervisor_wait_for_rest(supervisor, job->wait_for_all, job->progress);
    int64_t duration = clock_now() - saving.origin;
    g_atomic_int_set(&saving.allowed, FALSE);
    type->finish(collector, job->progress);

    recording->duration = duration;
    recording->wait_status = supervisor->wait_status;
    if (left_running)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s", left_running);
    progress_report(job->progress, "saving", 0, 0);
    gboolean saved = recording_writer_finish(writer, recording, error);
    progress_report(job->progress, NULL, 0, 0);
    return saved;
}

/* A collector makes files, memory files too. The command still gets the user's limit on their size.
 */
static struct collector *prepare(const struct collector_type *type, struct recording *recording,
                                 char **command, GError **error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    sighandler_t before = signal(SIGXFSZ, SIG_IGN);
    struct collector *collector = type->prepare(recording, command, error);
    signal(SIGXFSZ, before);
    setrlimit(RLIMIT_FSIZE, &limit);
    return collector;
}

static gboolean run(const struct collector_type *type, const struct command_job *job,
                    struct job_result *result, GError **error)
{
    *result = (struct job_result){0};
    OWNED(recording) recording = recording_new(type->name);
    recording->command = g_strdupv(job->command);
    struct collector *collector = prepare(type, recording, job->command, error);
    if (!collector)
        return FALSE;
    struct supervisor supervisor;
    gboolean done = supervisor_prepare(&supervisor, job->command, collector, job->quiet, error);
    if (done) {
        result->path =
            g_strdup(job->path)
                ?: job_default_path(text_base_name(job->command[0]), supervisor.launch.pid);
        done = record(job, &supervisor, type, collector, recording, result->path, error);
    }
    supervisor_end(&supervisor);
    type->free(collector);
    if (supervisor.wait_status >= 0)
        result->recording = g_steal_pointer(&recording);
    return done;
}

gboolean heap_job_run(const struct command_job *job, struct job_result *result, GError **error)
{
    return run(&heap_collector, job, result, error);
}

gboolean files_job_run(const struct command_job *job, struct job_result *result, GError **error)
{
    return run(&files_collector, job, result, error);
}
