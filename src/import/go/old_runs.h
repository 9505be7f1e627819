/*
 * Runs of plain events, which are all that the index merely steps over. Stepping is most of its
 * work, so that is done ahead on all cores, from arbitrary offsets. Where a run ends depends on its
 * bytes alone: one that starts where the index finds a record is true, and others are never used.
 */
#pragma once

#include "import/go/old_record.h"

struct old_run {
    uint64_t offset;
    uint32_t size; /* at most OLD_BUFFER_SIZE */
};

/* Long runs, as struct old_run, by their offsets. */
GArray *old_runs_find(int fd, uint64_t file_size, unsigned version);

/* Steps over some or all of the plain events that end before `limit`. */
const uint8_t *old_runs_skip(const uint8_t *at, const uint8_t *limit, unsigned version);
