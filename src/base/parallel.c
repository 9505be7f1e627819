#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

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
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0
               ? (size_t)CPU_COUNT(&allowed)
               : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Where threads are refused, the caller's does it all. */
void parallel_for(size_t count, parallel_work *work, void *context)
{
    struct team team = {work, context, count, 0};
    pthread_t threads[MOST_THREADS];
    size_t cores = count > 1 ? count_cores() : 1, started = 0;
    while (started + 1 < count && started + 1 < cores && started + 1 < MOST_THREADS &&
           pthread_create(&threads[started], NULL, take_work, &team) == 0)
        started++;
    take_work(&team);
    while (started)
        pthread_join(threads[--started], NULL);
}
