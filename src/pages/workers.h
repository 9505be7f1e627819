/* What the forked children of a process cost, each. */
#pragma once

#include "machine/machine.h"
#include "profile/recording.h"

/* Two or more children of one process that have not called exec since it forked them. */
struct workers {
    int parent_pid;
    size_t count;
    int typical_pid; /* that of the median uss */
    int64_t uss, least_uss, most_uss;
    int64_t page_tables; /* of the typical one */
    int64_t copied;      /* the part of `uss` that was the parent's; unknown until it is set */
};

/* An array of struct workers. A parent and its workers all have to be among `pids`. */
GArray *workers_find(struct machine *machine, const GArray *pids);

/* Adds a note that says what one more would cost. */
void workers_add_note(const struct workers *workers, struct recording *recording);
