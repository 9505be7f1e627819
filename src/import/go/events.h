/* One thread's events in one generation, decoded a little way ahead. */
#pragma once

#include "import/go/tables.h"
#include "import/go/wire.h"

#define EVENTS_AHEAD 128

struct event {
    int64_t time;
    uint64_t arguments[4]; /* those that its type lacks have any value */
    enum wire_type type;
    uint32_t place; /* in its batch */
};

struct events {
    const struct event *next, *end; /* decoded, and all from one batch */
    struct event *room;
    size_t room_size;

    const struct batch **batches; /* the current one, and then the later ones */
    size_t batch_count;
    struct cursor cursor; /* over the rest of the current batch */
    int64_t time;         /* of the last event decoded, whether it matters or not */
};

/* Nothing is decoded yet. `count` is at least 1, and `batches` has to last. */
void events_open(struct events *events, const struct tables *tables, const struct batch **batches,
                 size_t count);
/* Decodes more of the events that the profiles depend on. False, with the room freed, at the end.
 */
bool events_refill(struct events *events, const struct tables *tables);
/* Reports damage at the next event. */
void events_blame(const struct events *events, const struct tables *tables);
