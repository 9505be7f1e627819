#include "jobs/pages_job.h"

#include "machine/process_choice.h"
#include "pages/collector.h"
#include "pages/workers.h"
#include "recording/file.h"

#define DEFAULT_GROUPING "process,file"

/* The shortest command that would give this recording again. It ends with --by and its list. */
static char **describe_command(const struct pages_job *job)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "proclens", "pages", NULL);
    if (machine_host(job->machine))
        g_strv_builder_add_many(words, "--host", machine_host(job->machine), NULL);
    for (size_t i = 0; i < job->words->len; i++)
        g_strv_builder_add(words, job->words->pdata[i]);
    if (job->tree)
        g_strv_builder_add(words, "--tree");
    g_strv_builder_add_many(words, "--by", job->by ?: DEFAULT_GROUPING, NULL);
    return g_strv_builder_end(words);
}

/* Those given by pid come first, and `required` counts them. A name's matches may come and go. */
static GArray *choose(const struct pages_job *job, size_t *required, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (size_t i = 0; i < job->words->len; i++)
        if (process_word_is_pid(job->words->pdata[i]))
            g_ptr_array_add(words, job->words->pdata[i]);
    g_autoptr(GArray) by_pid =
        words->len ? processes_choose(job->machine, words, false, true, NULL) : NULL;
    *required = by_pid ? by_pid->len : 0;
    for (size_t i = 0; i < job->words->len; i++)
        if (!process_word_is_pid(job->words->pdata[i]))
            g_ptr_array_add(words, job->words->pdata[i]);
    GArray *pids = processes_choose(job->machine, words, job->tree, true, error);
    for (guint i = pids && !words->len ? pids->len : 0; i-- > 0;)
        if (machine_is_own_process(job->machine, g_array_index(pids, int, i)))
            g_array_remove_index(pids, i);
    return pids;
}

static unsigned choose_amounts(const struct pages_job *job)
{
    unsigned amounts = 0;
    for (size_t i = 0; job->metrics && job->metrics[i]; i++)
        amounts |= pages_amount_named(job->metrics[i]);
    return amounts && !job->path ? amounts : ALL_AMOUNTS;
}

/* A saved recording keeps processes apart, unless that would repeat each symbol for each. */
static bool keeps_images(const struct pages_job *job, const struct pages_request *request)
{
    return job->by_image || request->pids->len == 1 ||
           (job->path && (grouping_has(&request->grouping, BY_PROCESS) ||
                          grouping_depth(&request->grouping) < LAYOUT_SYMBOLS));
}

static void add_worker_notes(struct machine *machine, const GArray *pids,
                             struct recording *recording)
{
    g_autoptr(GArray) found = workers_find(machine, pids);
    const char *host = machine_host(machine);
    for (size_t i = 0; i < found->len; i++) {
        const struct workers *workers = &g_array_index(found, struct workers, i);
        workers_add_note(workers, recording);
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "to see what broke the sharing, run `proclens snapshot %d --tree`%s",
                           workers->parent_pid, host ? " with the same --host" : "");
    }
}

struct recording *pages_job_run(const struct pages_job *job, GError **error)
{
    struct pages_request request = {
        .amounts = choose_amounts(job), .progress = job->progress, .machine = job->machine};
    if (!grouping_parse(job->by ?: DEFAULT_GROUPING, &request.grouping, error))
        return NULL;
    g_autoptr(GArray) pids = choose(job, &request.required, error);
    OWNED(recording_writer)
    writer = pids && job->path ? recording_writer_open(job->path, error) : NULL;
    if (!pids || (job->path && !writer))
        return NULL;
    request.pids = pids;
    request.by_image = keeps_images(job, &request);
    OWNED(recording) recording = recording_new("pages");
    recording->command = describe_command(job);
    if (!pages_collect(&request, recording, error))
        return NULL;
    if (job->words->len && request.amounts & AMOUNT_BIT(AMOUNT_USS))
        add_worker_notes(job->machine, pids, recording);
    if (writer && !request.by_image) {
        /* With images but no profiles of theirs, choosing a process would show 0. */
        g_array_set_size(recording->images, 0);
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "the processes are merged: add process to --by to choose one later");
    }
    if (writer && !recording_writer_finish(writer, recording, error))
        return NULL;
    recording->source = g_strdup(job->path);
    return g_steal_pointer(&recording);
}
