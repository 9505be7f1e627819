/* When the sampler looks: as often as a small part of one CPU allows. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct pace {
    int load_fd; /* /proc/loadavg */
    GRand *random;
    int cpus;
    double cost;     /* of a round, lately */
    double crowding; /* how often, lately, we left no CPU idle */
    int64_t cpu_time;
};

struct pace pace_make(void);
void pace_clear(struct pace *pace);

/* Asks the kernel to wake the calling thread on time. */
void pace_adopt_thread(void);

/* Starts a round, and returns the last id that the kernel gave to a thread, or 0. */
int pace_begin_round(struct pace *pace);

/* The pause before the next. */
int64_t pace_end_round(struct pace *pace);
