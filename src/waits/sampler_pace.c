#include "waits/sampler_pace.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define SHORTEST_PAUSE MILLISECOND
/* Parts of one CPU. */
#define SHARE_WHEN_CROWDED 0.02
#define SHARE_WHEN_SPARE 0.06
#define SMOOTHING 16

struct pace pace_make(void)
{
    cpu_set_t cpus;
    return (struct pace){.load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
                         .random = g_rand_new_with_seed(clock_now()),
                         .cpus = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                                     ? CPU_COUNT(&cpus)
                                     : (int)g_get_num_processors()};
}

void pace_clear(struct pace *pace)
{
    if (pace->load_fd >= 0)
        close(pace->load_fd);
    g_rand_free(pace->random);
}

/* A look that comes only when a CPU falls free would mostly find waits that have just begun. */
void pace_adopt_thread(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    /* The kernel's struct sched_attr. Since Linux 6.12, a shorter slice preempts a longer one. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice = MILLISECOND / 5;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* 0.52 0.58 0.59 3/467 12345: of 467 threads, 3 can run, and we are one of those. */
int pace_begin_round(struct pace *pace)
{
    char text[128] = "";
    int runnable = INT_MAX, last_id = 0;
    if (pread(pace->load_fd, text, sizeof text - 1, 0) > 0)
        sscanf(text, "%*s %*s %*s %d/%*d %d", &runnable, &last_id);
    /* A CPU that was idle may be wanted at once, as by two threads that take turns. */
    pace->crowding += ((runnable >= pace->cpus) - pace->crowding) / SMOOTHING;
    return last_id;
}

int64_t pace_end_round(struct pace *pace)
{
    int64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    /* One dear round, as when a library is first read, must not blind us for long. */
    double cost = MIN(cpu_time - pace->cpu_time, 4 * pace->cost + MILLISECOND / 10.0);
    pace->cpu_time = cpu_time;
    pace->cost += (cost - pace->cost) / SMOOTHING;
    double pause = pace->cost *
                   (pace->crowding / SHARE_WHEN_CROWDED + (1 - pace->crowding) / SHARE_WHEN_SPARE);
    /* At even intervals, we could keep meeting the same part of a program's cycle. */
    return (int64_t)(MAX(pause, SHORTEST_PAUSE) * g_rand_double_range(pace->random, 0.5, 1.5));
}
