/*
 * How the heap library finds its recorder.
 *
 * The environment holds the path of a socket, which has an abstract twin of the same name for
 * processes that cannot see the path, and a secret. Each image connects once and sends a hello. The
 * answer is one byte with two descriptors: the image's state and the session that all images share.
 * The image maps both and closes everything, so a program never sees a descriptor of ours.
 */
#pragma once

#include <stdint.h>

/* The value is `SECRET:PATH`. */
#define HEAP_VARIABLE "PROCLENS_HEAP"
#define HEAP_SECRET_LENGTH 32

/* Of the memory files, as /proc shows them after "/memfd:". */
#define HEAP_STATE_NAME "proclens-heap"
#define HEAP_SESSION_NAME "proclens-session"

struct heap_hello {
    uint32_t version;
    uint32_t gave_up; /* a second hello, from a process that could not take the first answer */
    char secret[HEAP_SECRET_LENGTH];
};

/* Why a process is not tracked, or not all of its memory. */
enum heap_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_STATIC,
    OBSTACLE_GO,
    OBSTACLE_SETUID,
    OBSTACLE_32_BIT,
    OBSTACLE_FOREIGN,
    OBSTACLE_SANITIZER,
    OBSTACLE_NO_LIBRARY,
    OBSTACLE_NO_RECORDER,
    OBSTACLE_NO_MEMORY,
    OBSTACLE_NESTED,
    OBSTACLE_COUNT,
};

#define HEAP_MOST_OBSTACLES 127

struct heap_session {
    uint32_t doorbell; /* a futex, raised when an image has new modules */
    uint32_t recorder; /* a robust futex: the id of a thread of the recorder, while that lives */
    uint32_t closed;   /* the recorder has ended */
    uint32_t finds_leaks;
    uint32_t obstacle_count; /* may be above what there is room for */
    struct heap_obstacle_entry {
        uint32_t obstacle; /* written last */
        char program[252];
    } obstacles[HEAP_MOST_OBSTACLES];
};
