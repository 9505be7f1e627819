/*
 * The events of wire/heap_events.h wait here for the link, so that a slow one holds up no program.
 * Any thread may add to them.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "target/agent/heap_state.h"
#include "wire/heap_events.h"

struct tracked {
    uint32_t number;
    int process_fd, state_fd;
    struct heap_state *head;
    char executable[PATH_MAX];
    uint32_t modules_known;
    int64_t started, next_sample;
    struct heap_sent sent;
};

struct report {
    struct report *next;
    enum heap_part kind;
    struct tracked *image; /* or NULL */
    struct heap_event event;
    char *text;
    size_t text_size;
};

/* Takes over the text. If memory has run out, the agent ends. */
void reports_add(struct report report);

/* Waits for one. The caller frees its text. */
struct report reports_take(void);

/* Says that the last one taken is on its way. */
void reports_mark_sent(void);

/* Until all that were added before the call are. */
void reports_await_sent(void);

/* Writes the text of HEAP_EVENT_ARRIVED. `variables` are names, up to an empty one. */
void tracked_describe(const struct tracked *image, const char *variables, FILE *text);
