/* What a generation holds beside its threads' events: its clock, strings, stacks and CPU samples.
 */
#pragma once

#include "import/go/generation.h"

struct cpu_sample {
    int64_t time;
    uint64_t goroutine, stack;
};

struct tables {
    struct generation *generation;
    double tick;           /* in nanoseconds */
    uint16_t whole_tick;   /* the same, for speed, if it is a whole number; else 0 */
    int64_t epoch;         /* the trace's time 0, in nanoseconds since 1970; 0 if it is not given */
    GString *text;         /* the strings, each with a NUL */
    GArray *strings;       /* of struct table_string, by id */
    GArray *stacks;        /* of uint32_t, by id: 1 + the accounting's number, or 0 */
    GArray *samples;       /* of struct cpu_sample, by time */
    GArray *frames;        /* of struct go_frame: room for one stack */
    GPtrArray *of_threads; /* of struct batch: those that have events */
};

void tables_init(struct tables *tables, struct generation *generation);
void tables_clear(struct tables *tables);
/* Replaces the content with that of the generation as it is now. */
void tables_read(struct tables *tables);

/* These three report damage if the id is not in its table. */
const char *tables_string(struct tables *tables, uint64_t id);
uint32_t tables_reason(struct tables *tables, uint64_t id);

static inline uint32_t tables_stack(struct tables *tables, uint64_t id)
{
    uint32_t entry = id < tables->stacks->len ? g_array_index(tables->stacks, uint32_t, id) : 0;
    if (G_LIKELY(entry))
        return entry - 1;
    generation_lacks(tables->generation);
    return GO_LOST_STACK;
}

/* Truncates, as Go's reader does with each difference of ticks. */
static inline int64_t tables_nanoseconds(const struct tables *tables, uint64_t ticks)
{
    if (G_LIKELY(tables->whole_tick && ticks <= UINT32_MAX))
        return (int64_t)ticks * tables->whole_tick;
    double time = (double)(int64_t)(ticks & INT64_MAX) * tables->tick;
    return (int64_t)MIN(time, (double)GO_LATEST_TIME / 2);
}
