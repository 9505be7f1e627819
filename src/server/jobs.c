#include "server/jobs.h"

#include <malloc.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "view/json.h"

#define MOST_RUNNING 4
#define MOST_REMEMBERED 64
#define MOST_LOG_LINES 100

struct jobs {
    struct shelf *shelf;
    GMutex lock; /* of the rest, and of what changes in each job */
    GQueue list; /* the newest first */
    int64_t last_id;
    unsigned running;
};

struct job {
    struct progress progress;
    struct jobs *jobs;
    struct job_order order;
    int64_t id, start_time;
    char *program, *path, *recording_id;
    int cancel_fd;
    GThread *thread;

    const char *outcome; /* NULL while it runs */
    bool is_cancelled, has_recording;
    char *task, *failure;
    size_t done, total;
    GPtrArray *log;
};

/* A collector's warnings come without a context. */
static _Thread_local struct job *own_job;

static void job_cancel(struct job *job)
{
    job->is_cancelled = true;
    eventfd_write(job->cancel_fd, 1);
}

/* It waits for the thread, so the lock may be held only if the job has an outcome. */
static void job_free(void *item)
{
    struct job *job = item;
    g_clear_pointer(&job->thread, g_thread_join);
    if (job->cancel_fd >= 0)
        close(job->cancel_fd);
    g_free(job->program);
    g_free(job->path);
    g_free(job->recording_id);
    g_free(job->task);
    g_free(job->failure);
    g_ptr_array_unref(job->log);
    g_free(job);
}

struct jobs *jobs_new(struct shelf *shelf)
{
    struct jobs *jobs = g_new0(struct jobs, 1);
    jobs->shelf = shelf;
    return jobs;
}

void jobs_free(struct jobs *jobs)
{
    g_mutex_lock(&jobs->lock);
    for (GList *link = jobs->list.head; link; link = link->next)
        job_cancel(link->data);
    g_mutex_unlock(&jobs->lock);
    g_queue_clear_full(&jobs->list, job_free);
    g_free(jobs);
}

/* With the lock held. The last lines tell how it ended, so it is the first that make room. */
static void add_line(struct job *job, const char *text)
{
    if (g_ptr_array_find_with_equal_func(job->log, text, g_str_equal, NULL))
        return;
    if (job->log->len == MOST_LOG_LINES)
        g_ptr_array_remove_index(job->log, 0);
    g_ptr_array_add(job->log, g_strdup(text));
}

static void warn(const char *text)
{
    if (!own_job)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&own_job->jobs->lock);
    add_line(own_job, text);
}

static void report(struct progress *progress, const char *task, size_t done, size_t total)
{
    struct job *job = (struct job *)progress;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->jobs->lock);
    if (!task)
        return;
    g_free(job->task);
    /* What follows in brackets is advice for a terminal. */
    job->task = g_strchomp(g_strndup(task, strcspn(task, "(")));
    job->done = done;
    job->total = total;
    add_line(job, job->task);
}

static void finish(struct job *job, const struct recording *recording, const GError *failure)
{
    bool has_file = recording && g_file_test(job->path, G_FILE_TEST_EXISTS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->jobs->lock);
    for (size_t i = 0; recording && i < recording->notes->len; i++)
        add_line(job, g_array_index(recording->notes, struct note, i).text);
    g_autofree char *saved = g_strconcat("saved ", job->path, NULL);
    if (has_file)
        add_line(job, saved);
    if (failure)
        add_line(job, job->failure = g_strdup(failure->message));
    job->has_recording = has_file;
    job->outcome = failure ? "failed" : job->is_cancelled ? "cancelled" : "done";
    job->jobs->running--;
}

static void *run(void *argument)
{
    struct job *job = own_job = argument;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup_printf("%d", (int)job->order.pid));
    g_autoptr(GError) failure = NULL;
    struct job_result result;
    struct job_means means = {words, job->path, job->cancel_fd, warn, &job->progress};
    job->order.kind->run(&job->order, &means, &result, &failure);
    finish(job, result.recording, failure);
    g_clear_pointer(&result.recording, recording_free);
    g_free(result.path);
    malloc_trim(0);
    return NULL;
}

static void append_job(GString *json, const struct job *job)
{
    const struct job_order *order = &job->order;
    const char *state = job->outcome ?: job->is_cancelled ? "cancelling" : "running";
    json_append_value(json, "{\"id\":", job->id);
    json_append_string(json, ",\"kind\":", order->kind->name);
    json_append_value(json, ",\"pid\":", order->pid);
    json_append_value(json, ",\"start_ticks\":", order->start_ticks);
    json_append_string(json, ",\"name\":", job->program);
    json_append_value(json, ",\"interval\":", order->interval);
    json_append_value(json, ",\"count\":", order->count);
    json_append_value(json, ",\"duration\":", order->duration);
    g_string_append(json, order->tree ? ",\"tree\":true" : ",\"tree\":false");
    json_append_value(json, ",\"time\":", job->start_time / MILLISECOND);
    json_append_string(json, ",\"state\":", state);
    if (job->outcome) {
        g_string_append(json, ",\"progress\":null");
    } else {
        json_append_string(json, ",\"progress\":{\"task\":", job->task ?: "starting");
        json_append_value(json, ",\"done\":", (int64_t)job->done);
        json_append_value(json, ",\"total\":", job->total ? (int64_t)job->total : METRIC_UNKNOWN);
        g_string_append_c(json, '}');
    }
    json_append_string(json, ",\"recording\":", job->has_recording ? job->recording_id : NULL);
    json_append_string(json, ",\"error\":", job->failure);
    g_string_append(json, ",\"log\":[");
    for (size_t i = 0; i < job->log->len; i++)
        json_append_string(json, i ? "," : "", job->log->pdata[i]);
    g_string_append(json, "]}");
}

static void forget_oldest(struct jobs *jobs)
{
    GList *link = jobs->list.tail;
    while (!((struct job *)link->data)->outcome)
        link = link->prev;
    job_free(link->data);
    g_queue_delete_link(&jobs->list, link);
}

static gboolean launch(struct job *job, GError **error)
{
    struct jobs *jobs = job->jobs;
    if (jobs->running == MOST_RUNNING)
        return fail(error, ERROR_BUSY,
                    "%d jobs are running, which is the limit: cancel one, or wait", MOST_RUNNING);
    if ((job->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return fail_errno(error, "cannot start a job");
    job->path = shelf_new_path(jobs->shelf, job->order.kind->recorder, job->program,
                               (int)job->order.pid, &job->recording_id, error);
    return job->path && (job->thread = g_thread_try_new("job", run, job, error));
}

gboolean jobs_start(struct jobs *jobs, const struct job_order *order, const char *program,
                    GString *json, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    struct job *job = g_new(struct job, 1);
    *job = (struct job){{report},
                        jobs,
                        *order,
                        jobs->last_id + 1,
                        clock_read(CLOCK_REALTIME),
                        g_strdup(program),
                        .cancel_fd = -1,
                        .log = g_ptr_array_new_with_free_func(g_free)};
    if (!launch(job, error)) {
        job_free(job);
        return FALSE;
    }
    jobs->last_id++;
    jobs->running++;
    g_queue_push_head(&jobs->list, job);
    if (jobs->list.length > MOST_REMEMBERED)
        forget_oldest(jobs);
    append_job(json, job);
    return TRUE;
}

void jobs_append_all(struct jobs *jobs, GString *json)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    g_string_append_c(json, '[');
    for (GList *link = jobs->list.head; link; link = link->next)
        append_job(g_string_append(json, link->prev ? ",\n" : ""), link->data);
    g_string_append(json, "]\n");
}

static struct job *find(struct jobs *jobs, const char *id, GError **error)
{
    int64_t number;
    if (!jobs->last_id || !g_ascii_string_to_signed(id, 10, 1, jobs->last_id, &number, NULL)) {
        fail(error, ERROR_ABSENT, "there is no job '%s'", id);
        return NULL;
    }
    for (GList *link = jobs->list.head; link; link = link->next)
        if (((struct job *)link->data)->id == number)
            return link->data;
    fail(error, ERROR_GONE, "job %s was deleted, or is no longer among the last %d", id,
         MOST_REMEMBERED);
    return NULL;
}

gboolean jobs_append_one(struct jobs *jobs, const char *id, GString *json, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    const struct job *job = find(jobs, id, error);
    if (job)
        append_job(json, job);
    return job != NULL;
}

gboolean jobs_cancel(struct jobs *jobs, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    struct job *job = find(jobs, id, error);
    if (job)
        job_cancel(job);
    return job != NULL;
}

/* It lets go of the lock, which the job needs to end. */
static void forget_and_unlock(struct jobs *jobs, struct job *job)
{
    if (job) {
        job_cancel(job);
        g_queue_remove(&jobs->list, job);
    }
    g_mutex_unlock(&jobs->lock);
    if (job)
        job_free(job);
}

gboolean jobs_forget(struct jobs *jobs, const char *id, GError **error)
{
    g_mutex_lock(&jobs->lock);
    struct job *job = find(jobs, id, error);
    forget_and_unlock(jobs, job);
    return job != NULL;
}

void jobs_end_writer(struct jobs *jobs, const char *recording_id)
{
    g_mutex_lock(&jobs->lock);
    GList *link = jobs->list.head;
    while (link && !g_str_equal(((struct job *)link->data)->recording_id, recording_id))
        link = link->next;
    forget_and_unlock(jobs, link ? link->data : NULL);
}
