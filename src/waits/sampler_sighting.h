/* Reads the call and the stack of a blocked thread, and names the wait. */
#pragma once

#include "waits/sampler_thread.h"

struct sighting {
    struct task_counters counters;
    struct task_call call;
    struct code_stack stack;
    bool is_refused; /* so the thread may as well be running */
    bool is_sound;   /* the thread did not run while we read it */
};

/*
 * False if the thread is not blocked. The caller has just read `counters`, which are read again.
 * Whatever can wait is left to sighting_name, since the thread may run at any moment.
 */
bool sighting_take(struct sampled_thread *thread, struct sighting *sighting);

/* False if it is better to wait for a reading in which the thread holds still. */
bool sighting_is_usable(struct sampled_thread *thread, const struct sighting *sighting);

/* Makes it the wait that the thread was last seen in. */
struct seen_wait sighting_name(struct sampled_thread *thread, struct sighting *sighting,
                               const struct process_stat *stat);

/* A mutex can change hands without waking those who wait for it. */
void sighting_read_owner(struct sampled_thread *thread);
