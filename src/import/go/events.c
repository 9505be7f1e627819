#include "import/go/events.h"

/* clang-format off */
#define SKIP(length) {length, false}
/* clang-format on */

/* For each type of timed event: how many varints it has, and whether the profiles depend on it. */
static const struct shape {
    uint8_t length;
    bool matters;
} shapes[256] = {
    /* clang-format off */
    [WIRE_CREATE] = {4, true}, [WIRE_CREATE_BLOCKED] = {4, true},
    [WIRE_CREATE_IN_SYSCALL] = {2, true}, [WIRE_START] = {3, true},
    [WIRE_END] = {1, true}, [WIRE_END_IN_SYSCALL] = {1, true},
    [WIRE_YIELD] = {3, true}, [WIRE_BLOCK] = {3, true}, [WIRE_UNBLOCK] = {4, true},
    [WIRE_SYSCALL] = {3, true}, [WIRE_RETURN] = {1, true}, [WIRE_RETURN_BLOCKED] = {1, true},
    [WIRE_STATUS] = {4, true}, [WIRE_STATUS_WITH_STACK] = {5, true},
    [WIRE_TASK_BEGIN] = {5, true}, [WIRE_TASK_END] = {3, true},
    [WIRE_REGION_BEGIN] = {4, true}, [WIRE_REGION_END] = {4, true},
    [WIRE_SWITCH] = {3, true}, [WIRE_SWITCH_AND_END] = {3, true},
    [WIRE_PROCESSOR_START] = {3, true}, [WIRE_PROCESSOR_STOP] = {1, true},
    [WIRE_PROCESSOR_STEAL] = {4, true}, [WIRE_PROCESSOR_STATUS] = {3, true},
    /* GOMAXPROCS. */
    [9] = SKIP(3),
    /* The collector and the heap's size. */
    [26] = SKIP(3), [27] = SKIP(1), [28] = SKIP(2), [29] = SKIP(3), [30] = SKIP(2),
    [31] = SKIP(2), [32] = SKIP(2), [33] = SKIP(3), [34] = SKIP(2), [35] = SKIP(2),
    [36] = SKIP(1), [37] = SKIP(2), [38] = SKIP(2),
    /* Labels and logs. */
    [39] = SKIP(2), [44] = SKIP(5),
    /* Allocations, with GODEBUG=traceallocfree=1. */
    [128] = SKIP(4), [129] = SKIP(4), [130] = SKIP(2), [131] = SKIP(3), [132] = SKIP(3),
    [133] = SKIP(2), [134] = SKIP(3), [135] = SKIP(3), [136] = SKIP(2),
    /* clang-format on */
};

static void open_batch(struct events *events, const struct tables *tables)
{
    events->cursor = batch_cursor(tables->generation, *events->batches);
    events->time = tables_nanoseconds(tables, (*events->batches)->ticks);
}

void events_open(struct events *events, const struct tables *tables, const struct batch **batches,
                 size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += batches[i]->size;
    *events = (struct events){
        .room_size = MIN(size / 2 + 1, EVENTS_AHEAD), .batches = batches, .batch_count = count};
    events->room = g_new0(struct event, events->room_size);
    open_batch(events, tables);
}

/* Damage costs the rest of the batch. */
static void decode(struct events *events, const struct tables *tables)
{
    const uint8_t *first = batch_cursor(tables->generation, *events->batches).at;
    struct cursor cursor = cursor_over(events->cursor.at, cursor_left(&events->cursor));
    struct event *event = events->room, *end = event + events->room_size;
    int64_t time = events->time;
    while (cursor_left(&cursor) && event < end) {
        const uint8_t *start = cursor.at++;
        struct shape shape = shapes[*start];
        int64_t later = time + tables_nanoseconds(tables, cursor_uleb(&cursor));
        for (size_t i = 1; i < shape.length; i++)
            event->arguments[i - 1] = cursor_uleb(&cursor);
        if (G_UNLIKELY(cursor.failed || !shape.length || later > GO_LATEST_TIME / 2)) {
            generation_damage_in(tables->generation, *events->batches, start);
            cursor.at = events->cursor.end;
            break;
        }
        time = later;
        if (!shape.matters)
            continue;
        event->time = time;
        event->type = *start;
        event->place = (uint32_t)(start - first);
        event++;
    }
    events->cursor.at = cursor.at;
    events->time = time;
    events->next = events->room;
    events->end = event;
}

bool events_refill(struct events *events, const struct tables *tables)
{
    for (decode(events, tables); events->next == events->end; decode(events, tables)) {
        if (!--events->batch_count) {
            g_clear_pointer(&events->room, g_free);
            return false;
        }
        events->batches++;
        open_batch(events, tables);
    }
    return true;
}

void events_blame(const struct events *events, const struct tables *tables)
{
    const uint8_t *first = batch_cursor(tables->generation, *events->batches).at;
    generation_damage_in(tables->generation, *events->batches, first + events->next->place);
}
