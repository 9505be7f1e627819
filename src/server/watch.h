/*
 * What the server has lately seen of one machine. It has no thread: a sample is taken when someone
 * asks, at most once a second, and all clients share it. Any thread may call these.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "machine/machine.h"

#define KEPT_SAMPLES 120

struct watch;

struct watch *watch_new(struct machine *machine);
struct watch *watch_ref(struct watch *watch);
void watch_free(struct watch *watch);

struct machine *watch_machine(const struct watch *watch);

/* A process that a request names. */
struct sighting {
    int pid;
    int64_t start_ticks; /* METRIC_UNKNOWN for the process that was last seen with this pid */
    int fd;              /* /proc/PID; or -1 */
};

/* /proc/PID. On another machine, it has what most requests need read ahead. */
int sighting_open(struct machine *machine, int pid);
void sighting_clear(struct sighting *sighting);
#define SIGHTING __attribute__((cleanup(sighting_clear))) struct sighting

/* Sets `fd` and `start_ticks`. It fails with ERROR_ABSENT, or ERROR_GONE for one that was there. */
gboolean watch_find(struct watch *watch, struct sighting *sighting, GError **error);

/* Each appends a JSON array. Samples are the `count` latest, with the oldest first. */
gboolean watch_append_samples(struct watch *watch, size_t count, GString *json, GError **error);
gboolean watch_append_process_samples(struct watch *watch, const struct sighting *sighting,
                                      size_t count, GString *json, GError **error);
void watch_append_processes(struct watch *watch, bool with_pages, GString *json);

/* The time from one survey of the processes to the next. */
int64_t watch_survey_interval(struct watch *watch);

/* These bracket work that walks page tables, so that few requests do it at once. */
void watch_begin_walk(struct watch *watch);
void watch_end_walk(struct watch *watch);
