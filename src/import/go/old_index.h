/*
 * The first pass over an old trace. A batch does not say how long it is, so this steps over every
 * event to find where each processor's lie. On the way it reads all that is not an event.
 */
#pragma once

#include "import/go/old_tables.h"

/* Whole records of one batch, and at most three times OLD_BUFFER_SIZE. */
struct old_piece {
    uint64_t offset;
    uint32_t size;
};

struct old_sample {
    uint64_t ticks, goroutine, stack;
};

struct old_index {
    GPtrArray *processors; /* for each, a GArray of struct old_piece in the order of time */
    GArray *samples;       /* of struct old_sample, in the order of time */
    uint64_t first_ticks;
    uint64_t frequency; /* 0 if the file lacks it */
};

/* Reports damage to the tables' accounting, and goes on at the next batch after it. */
void old_index_build(struct old_index *index, int fd, uint64_t file_size,
                     struct old_tables *tables);
void old_index_clear(struct old_index *index);
