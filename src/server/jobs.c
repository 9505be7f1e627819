#include "server/jobs.h"

#include "base/error.h"

#define MOST_RUNNING 4
#define MOST_REMEMBERED 64

struct jobs {
    struct shelf *shelf;
    gint leaving; /* those that are out of the list, and may still run */
    GMutex lock;  /* of the rest */
    GQueue list;  /* the newest first */
    int64_t last_id;
};

struct jobs *jobs_new(struct shelf *shelf)
{
    struct jobs *jobs = g_new0(struct jobs, 1);
    jobs->shelf = shelf;
    return jobs;
}

void jobs_free(struct jobs *jobs)
{
    for (GList *link = jobs->list.head; link; link = link->next)
        job_thread_cancel(link->data);
    while (jobs->list.length)
        job_thread_free(g_queue_pop_head(&jobs->list));
    g_free(jobs);
}

static void forget_oldest(struct jobs *jobs)
{
    GList *link = jobs->list.tail;
    while (job_thread_runs(link->data))
        link = link->prev;
    job_thread_free(link->data);
    g_queue_delete_link(&jobs->list, link);
}

static int count_running(struct jobs *jobs)
{
    int count = g_atomic_int_get(&jobs->leaving);
    for (GList *link = jobs->list.head; link; link = link->next)
        count += job_thread_runs(link->data);
    return count;
}

gboolean jobs_start(struct jobs *jobs, const struct job_order *order, const struct visit *visit,
                    const char *program, GString *json, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    if (count_running(jobs) >= MOST_RUNNING)
        return fail(error, ERROR_BUSY,
                    "%d jobs are running, which is the limit: cancel one, or wait", MOST_RUNNING);
    struct job_thread *job =
        job_thread_start(jobs->last_id + 1, order, visit, program, jobs->shelf, error);
    if (!job)
        return FALSE;
    jobs->last_id++;
    g_queue_push_head(&jobs->list, job);
    job_thread_append(job, json);
    if (jobs->list.length > MOST_REMEMBERED)
        forget_oldest(jobs);
    return TRUE;
}

void jobs_append_all(struct jobs *jobs, GString *json)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    g_string_append_c(json, '[');
    for (GList *link = jobs->list.head; link; link = link->next)
        job_thread_append(link->data, g_string_append(json, link->prev ? ",\n" : ""));
    g_string_append(json, "]\n");
}

static struct job_thread *find(struct jobs *jobs, const char *id, GError **error)
{
    int64_t number;
    if (!jobs->last_id || !g_ascii_string_to_signed(id, 10, 1, jobs->last_id, &number, NULL)) {
        fail(error, ERROR_ABSENT, "there is no job '%s'", id);
        return NULL;
    }
    for (GList *link = jobs->list.head; link; link = link->next)
        if (job_thread_id(link->data) == number)
            return link->data;
    fail(error, ERROR_GONE, "job %s was deleted, or is no longer among the last %d", id,
         MOST_REMEMBERED);
    return NULL;
}

gboolean jobs_append_one(struct jobs *jobs, const char *id, GString *json, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    struct job_thread *job = find(jobs, id, error);
    if (job)
        job_thread_append(job, json);
    return job != NULL;
}

gboolean jobs_cancel(struct jobs *jobs, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&jobs->lock);
    struct job_thread *job = find(jobs, id, error);
    if (job)
        job_thread_cancel(job);
    return job != NULL;
}

/* It lets go of the lock, since a job can take a while to end. */
static void forget_and_unlock(struct jobs *jobs, struct job_thread *job)
{
    int runs = job && job_thread_runs(job);
    g_atomic_int_add(&jobs->leaving, runs);
    g_queue_remove(&jobs->list, job);
    g_mutex_unlock(&jobs->lock);
    if (job) {
        job_thread_cancel(job);
        job_thread_free(job);
    }
    g_atomic_int_add(&jobs->leaving, -runs);
}

gboolean jobs_forget(struct jobs *jobs, const char *id, GError **error)
{
    g_mutex_lock(&jobs->lock);
    struct job_thread *job = find(jobs, id, error);
    forget_and_unlock(jobs, job);
    return job != NULL;
}

void jobs_end_writer(struct jobs *jobs, const char *recording_id)
{
    g_mutex_lock(&jobs->lock);
    GList *link = jobs->list.head;
    while (link && !g_str_equal(job_thread_recording(link->data), recording_id))
        link = link->next;
    forget_and_unlock(jobs, link ? link->data : NULL);
}
