/*
 * The names that a runtime gives its generated code in /tmp/perf-PID.map, one on each line:
 *
 *     7fb3e1824b4d b py::grow:/srv/app.py
 *
 * The file is untrusted, and is read as it grows. One thread at a time may use a map.
 */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

struct perf_map;

/* Notes where the process keeps the file, which stays reachable after it has ended. */
struct perf_map *perf_map_new(const struct image *about);
void perf_map_free(struct perf_map *map);

/* Reads the new lines. Returns whether they replaced code that perf_map_find had been asked for. */
bool perf_map_update(struct perf_map *map);

/* Whether an update has found the file. */
bool perf_map_is_open(const struct perf_map *map);

/* Gives a number other than 0 for a name. */
typedef uint32_t perf_map_namer(void *context, const char *name);

/* What `namer` says of the code at an address, which it is asked once; 0 if that has no name. */
uint32_t perf_map_find(struct perf_map *map, uint64_t address, perf_map_namer *namer,
                       void *context);

/* Whether this executable is a runtime that can be told to write the file. */
bool perf_map_is_expected(const char *executable);

/* Adds a hint if a flag would give more names, or if the file was refused. */
void perf_map_add_notes(struct perf_map *map, struct recording *recording);
