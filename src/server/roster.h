/* A machine's process table, surveyed as often as that is cheap. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "machine/machine.h"

struct roster;

/* The machine is borrowed. */
struct roster *roster_new(struct machine *machine);
void roster_free(struct roster *roster);

/* Appends a JSON array, after a new survey if one is due. `with_pages` fills in pss and uss. */
void roster_append(struct roster *roster, bool with_pages, GString *json);

/* In whole seconds' worth of nanoseconds. */
int64_t roster_interval(struct roster *roster);

/* The start of the process that was last seen with a pid. METRIC_UNKNOWN if none ever was. */
int64_t roster_recall(struct roster *roster, int pid);
void roster_remember(struct roster *roster, int pid, uint64_t start_ticks);
