#include "base/parallel.h"

#include <glib.h>
#include <sched.h>

#define MOST_THREADS 16

struct team {
    parallel_work *work;
    void *context;
    size_t count, next;
};

static void *take_work(void *argument)
{
    struct team *team = argument;
    for (size_t index;
         (index = __atomic_fetch_add(&team->next, 1, __ATOMIC_RELAXED)) < team->count;)
        team->work(team->context, index);
    return NULL;
}

static size_t count_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

/* A GThreadPool aborts where threads are refused. Here the caller's thread then does it all. */
void parallel_for(size_t count, parallel_work *work, void *context)
{
    struct team team = {work, context, count, 0};
    GThread *threads[MOST_THREADS] = {0};
    size_t size = count > 1 ? MIN(MIN(count, count_cores()), MOST_THREADS) : 1;
    for (size_t i = 1; i < size; i++)
        threads[i] = g_thread_try_new("worker", take_work, &team, NULL);
    take_work(&team);
    for (size_t i = 1; i < size; i++)
        if (threads[i])
            g_thread_join(threads[i]);
}
