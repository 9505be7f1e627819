/* The requests by which the agent tracks its command's heap. Their numbers are in wire/agent.h. */
#pragma once

#include <stdint.h>

/*
 * AGENT_HEAP_OPEN: the bytes between samples, the command's name, the names of the variables that
 * matter and an empty one, the library's name, and its bytes. The reply is the command's path,
 * whose item is its enum heap_obstacle; or, with an error, a complaint.
 *
 * AGENT_HEAP_SAMPLE: nothing. It waits until some images are due, and ends after their events. The
 * reply is how long it waited.
 *
 * AGENT_HEAP_STOP: nothing. The images that still run end.
 *
 * AGENT_HEAP_EVENTS: nothing. It starts the greeter, and ends after the stop. The parts of its
 * reply are these, and an item is an image's number, from 1.
 */
enum heap_part {
    HEAP_PART_STATE, /* runs of wire/heap_copy.h */
    HEAP_PART_TEXT,  /* what goes with the next event */
    /* Each of the rest is one struct heap_event. */
    HEAP_EVENT_STARTED, /* `time` is the monotonic clock, from which the other times count */
    /* The pid, and the number of the image that had it until now. The text is stat, the executable,
       the variables and an empty one, and then cmdline. */
    HEAP_EVENT_ARRIVED,
    /* The text is the path and the build id of the next token's file. AGENT_FETCH gives it for a
       mapping that starts at the token and ends at 0. */
    HEAP_EVENT_FILE,
    HEAP_EVENT_SAMPLED,
    HEAP_EVENT_ENDED,
    HEAP_EVENT_STOPPED, /* how many gave up. The text is the struct heap_session, or empty. */
};

struct heap_event {
    int64_t time;
    int64_t numbers[2];
};

#define HEAP_LONGEST_TEXT (4 << 20)
