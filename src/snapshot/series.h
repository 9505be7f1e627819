/* snapshot/ joins a process's pages with its heap, so that each resident byte has one owner. */
#pragma once

#include <stdbool.h>

#include "machine/machine.h"
#include "profile/recording.h"

struct series_options {
    bool pause;  /* hold a tracked heap still */
    bool blocks; /* store each live block */
    bool leaks;
    const struct suppressions *suppressions; /* or NULL */
};

/* Snapshots of some processes, all in one recording. It keeps what it learns of their files. */
struct series;

/* `machine` is borrowed. */
struct series *series_new(struct machine *machine, struct recording *recording,
                          struct series_options options);
void series_free(struct series *series);
DEFINE_OWNED(series)

/* Follows a process from the next snapshot on. Nothing happens for one that is followed already. */
gboolean series_add_process(struct series *series, int pid, GError **error);

/* Whether the process is followed, and was there at the last snapshot. */
bool series_follows(const struct series *series, int pid);

/* Adds a snapshot of those that are still there. With none, it adds nothing and says why.
 * After the link has dropped, it adds nothing either, and the series is over. */
gboolean series_take(struct series *series, int64_t time, GError **error);

/* Adds the notes that are about the last snapshot. */
void series_finish(struct series *series);
