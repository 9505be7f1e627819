#include "server/watch.h"

#include <malloc.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/process_choice.h"
#include "machine/status.h"
#include "profile/metric.h"
#include "server/roster.h"
#include "view/stats_table.h"

#define MOST_FOLLOWED 64
#define MOST_WALKS 2

struct samples {
    GQueue objects; /* of JSON texts */
    int64_t due;
};

struct followed {
    struct process_summary last;
    struct samples samples;
};

struct watch {
    struct machine *machine;
    struct roster *roster;
    sem_t walks;
    GMutex lock; /* of the rest */
    struct usage *usage;
    struct samples samples;
    GQueue followed; /* the one that was last asked for is first */
};

static void followed_free(void *item)
{
    struct followed *followed = item;
    g_queue_clear_full(&followed->samples.objects, g_free);
    g_free(followed);
}

struct watch *watch_new(struct machine *machine)
{
    struct watch *watch = g_atomic_rc_box_new0(struct watch);
    watch->machine = machine_ref(machine);
    watch->roster = roster_new(machine);
    sem_init(&watch->walks, 0, MOST_WALKS);
    return watch;
}

static void watch_clear(void *item)
{
    struct watch *watch = item;
    roster_free(watch->roster);
    sem_destroy(&watch->walks);
    g_clear_pointer(&watch->usage, usage_free);
    g_queue_clear_full(&watch->samples.objects, g_free);
    g_queue_clear_full(&watch->followed, followed_free);
    machine_free(watch->machine);
}

struct watch *watch_ref(struct watch *watch)
{
    return g_atomic_rc_box_acquire(watch);
}

void watch_free(struct watch *watch)
{
    g_atomic_rc_box_release_full(watch, watch_clear);
}

struct machine *watch_machine(const struct watch *watch)
{
    return watch->machine;
}

int sighting_open(struct machine *machine, int pid)
{
    const char *readings[] = {READ_UPTIME, READ_TO_OPEN_MEMORY, READ_TO_DESCRIBE, NULL};
    OWNED(machine) read = machine_read_one_ahead(machine, pid, readings);
    return machine_open_process(read, pid);
}

void sighting_clear(struct sighting *sighting)
{
    process_close(sighting->fd);
}

gboolean watch_find(struct watch *watch, struct sighting *sighting, GError **error)
{
    int pid = sighting->pid;
    int64_t seen = roster_recall(watch->roster, pid);
    int64_t wanted = sighting->start_ticks == METRIC_UNKNOWN ? seen : sighting->start_ticks;
    struct process_stat stat;
    struct process_status status;
    sighting->fd = sighting_open(watch->machine, pid);
    /* Each thread has a folder in /proc too, though it is not listed. */
    if (!process_read_stat(sighting->fd, &stat) || !process_read_status(sighting->fd, &status) ||
        status.pid != pid)
        return seen == METRIC_UNKNOWN ? fail(error, ERROR_ABSENT, "there is no process %d", pid)
                                      : fail(error, ERROR_GONE, "process %d has exited", pid);
    sighting->start_ticks = (int64_t)stat.start_ticks;
    if (wanted != METRIC_UNKNOWN && wanted != sighting->start_ticks)
        return fail(error, ERROR_GONE, "process %d has exited, and its pid is now that of %s", pid,
                    stat.name);
    roster_remember(watch->roster, pid, stat.start_ticks);
    return !process_has_exited(&stat) || fail(error, ERROR_GONE, "process %d has exited", pid);
}

static void add_sample(struct samples *samples, const struct table *row)
{
    g_autofree char *array = table_as_json(row);
    g_queue_push_tail(&samples->objects, g_strndup(array + 1, strlen(array) - strlen("[]")));
    if (samples->objects.length > KEPT_SAMPLES)
        g_free(g_queue_pop_head(&samples->objects));
    samples->due = clock_now() + SECOND;
}

static void append_samples(struct samples *samples, size_t count, GString *json)
{
    guint skipped = samples->objects.length - MIN(count, samples->objects.length);
    g_string_append_c(json, '[');
    for (GList *link = g_queue_peek_nth_link(&samples->objects, skipped); link; link = link->next)
        g_string_append(g_string_append(json, link->data), link->next ? ",\n" : "");
    g_string_append_c(json, ']');
}

gboolean watch_append_samples(struct watch *watch, size_t count, GString *json, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    if (clock_now() >= watch->samples.due) {
        struct usage *now = usage_read(watch->machine, error);
        if (!now)
            return FALSE;
        OWNED(usage) before = watch->usage;
        OWNED(table) row = machine_stats_object(clock_read(CLOCK_REALTIME), before ?: now, now);
        add_sample(&watch->samples, row);
        watch->usage = now;
    }
    append_samples(&watch->samples, count, json);
    return TRUE;
}

static int compare_followed(const void *item, const void *key)
{
    const struct process_summary *process = &((const struct followed *)item)->last;
    const struct sighting *sighting = key;
    return process->pid != sighting->pid ||
           (int64_t)process->stat.start_ticks != sighting->start_ticks;
}

static struct followed *follow(struct watch *watch, const struct sighting *sighting)
{
    GList *link = g_queue_find_custom(&watch->followed, sighting, compare_followed);
    if (link)
        g_queue_unlink(&watch->followed, link);
    g_queue_push_head_link(&watch->followed,
                           link ?: g_list_append(NULL, g_new0(struct followed, 1)));
    if (watch->followed.length > MOST_FOLLOWED)
        followed_free(g_queue_pop_tail(&watch->followed));
    return watch->followed.head->data;
}

gboolean watch_append_process_samples(struct watch *watch, const struct sighting *sighting,
                                      size_t count, GString *json, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    struct followed *followed = follow(watch, sighting);
    if (clock_now() >= followed->samples.due) {
        struct process_summary now;
        if (!process_measure(sighting->fd, &now))
            return fail(error, ERROR_GONE, "process %d has exited", sighting->pid);
        now.pid = sighting->pid;
        OWNED(table)
        row = process_stats_row(clock_read(CLOCK_REALTIME), now.pid,
                                followed->last.pid ? &followed->last : NULL, &now);
        add_sample(&followed->samples, row);
        followed->last = now;
    }
    append_samples(&followed->samples, count, json);
    return TRUE;
}

void watch_append_processes(struct watch *watch, bool with_pages, GString *json)
{
    roster_append(watch->roster, with_pages, json);
}

int64_t watch_survey_interval(struct watch *watch)
{
    return roster_interval(watch->roster);
}

void watch_begin_walk(struct watch *watch)
{
    TEMP_FAILURE_RETRY(sem_wait(&watch->walks));
}

void watch_end_walk(struct watch *watch)
{
    /* Each connection's thread has an arena, which would keep what the walk has freed. */
    malloc_trim(0);
    sem_post(&watch->walks);
}
