#include "server/job_thread.h"

#include <malloc.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "view/json.h"

#define MOST_LOG_LINES 100

struct job_thread {
    struct progress progress;
    struct job_order order;
    int64_t id, start_time;
    char *host, *program, *path, *recording_id;
    int cancel_fd;
    struct visit *visit; /* the thread's */
    GThread *thread;

    GMutex lock;         /* of the rest */
    const char *outcome; /* NULL while it runs */
    bool is_cancelled, has_recording;
    char *task, *failure;
    size_t done, total;
    GPtrArray *log;
};

/* A collector's warnings come without a context. */
static _Thread_local struct job_thread *own_job;

/* With the lock held. The last lines tell how it ended, so it is the first that make room. */
static void add_line(struct job_thread *job, const char *text)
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
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&own_job->lock);
    add_line(own_job, text);
}

static void report(struct progress *progress, const char *task, size_t done, size_t total)
{
    struct job_thread *job = (struct job_thread *)progress;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    if (!task)
        return;
    g_free(job->task);
    /* What follows in brackets is advice for a terminal. */
    job->task = g_strchomp(g_strndup(task, strcspn(task, "(")));
    job->done = done;
    job->total = total;
    add_line(job, job->task);
}

static void finish(struct job_thread *job, const struct recording *recording, const GError *failure)
{
    bool has_file = recording && g_file_test(job->path, G_FILE_TEST_EXISTS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    for (size_t i = 0; recording && i < recording->notes->len; i++)
        add_line(job, g_array_index(recording->notes, struct note, i).text);
    g_autofree char *saved = g_strconcat("saved ", job->path, NULL);
    if (has_file)
        add_line(job, saved);
    if (failure)
        add_line(job, job->failure = g_strdup(failure->message));
    job->has_recording = has_file;
    job->outcome = failure ? "failed" : job->is_cancelled ? "cancelled" : "done";
}

static void *run(void *argument)
{
    struct job_thread *job = own_job = argument;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup_printf("%d", (int)job->order.pid));
    g_autoptr(GError) failure = NULL;
    struct job_result result;
    struct job_means means = {job->visit->machine, words, job->path,
                              job->cancel_fd,      warn,  &job->progress};
    job->order.kind->run(&job->order, &means, &result, &failure);
    g_clear_pointer(&job->visit, visit_free);
    finish(job, result.recording, failure);
    g_clear_pointer(&result.recording, recording_free);
    g_free(result.path);
    malloc_trim(0);
    return NULL;
}

void job_thread_append(struct job_thread *job, GString *json)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    const struct job_order *order = &job->order;
    const char *state = job->outcome ?: job->is_cancelled ? "cancelling" : "running";
    json_append_value(json, "{\"id\":", job->id);
    json_append_string(json, ",\"kind\":", order->kind->name);
    json_append_string(json, ",\"host\":", job->host);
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

struct job_thread *job_thread_start(int64_t id, const struct job_order *order,
                                    const struct visit *visit, const char *program,
                                    struct shelf *shelf, GError **error)
{
    OWNED(job_thread) job = g_new(struct job_thread, 1);
    *job = (struct job_thread){.progress = {report},
                               .order = *order,
                               .id = id,
                               .start_time = clock_read(CLOCK_REALTIME),
                               .host = g_strdup(visit->name),
                               .program = g_strdup(program),
                               .visit = visit_copy(visit),
                               .log = g_ptr_array_new_with_free_func(g_free)};
    if ((job->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
        fail_errno(error, "cannot start a job");
        return NULL;
    }
    job->path = shelf_new_path(shelf, order->kind->recorder, program, (int)order->pid,
                               &job->recording_id, error);
    job->thread = job->path ? g_thread_try_new("job", run, job, error) : NULL;
    return job->thread ? g_steal_pointer(&job) : NULL;
}

void job_thread_free(struct job_thread *job)
{
    g_clear_pointer(&job->thread, g_thread_join);
    g_clear_pointer(&job->visit, visit_free);
    if (job->cancel_fd >= 0)
        close(job->cancel_fd);
    g_free(job->host);
    g_free(job->program);
    g_free(job->path);
    g_free(job->recording_id);
    g_free(job->task);
    g_free(job->failure);
    g_ptr_array_unref(job->log);
    g_free(job);
}

int64_t job_thread_id(const struct job_thread *job)
{
    return job->id;
}

const char *job_thread_recording(const struct job_thread *job)
{
    return job->recording_id;
}

bool job_thread_runs(struct job_thread *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    return !job->outcome;
}

void job_thread_cancel(struct job_thread *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    job->is_cancelled = true;
    eventfd_write(job->cancel_fd, 1);
}
