/* The numbers of the formats from Go 1.22 on. An event is one of these bytes, and then varints. */
#pragma once

enum wire_type {
    WIRE_BATCH = 1, /* generation, thread, time in ticks, size */
    WIRE_STACKS = 2,
    WIRE_STACK = 3, /* id, count, and for each frame: address, function, file, line */
    WIRE_STRINGS = 4,
    WIRE_STRING = 5, /* id, length, bytes */
    WIRE_SAMPLES = 6,
    WIRE_SAMPLE = 7,    /* time in ticks, thread, processor, goroutine, stack */
    WIRE_FREQUENCY = 8, /* ticks a second */

    /* These start with the ticks since the event before them in the batch. */
    WIRE_PROCESSOR_START = 10, /* processor, sequence */
    WIRE_PROCESSOR_STOP = 11,
    WIRE_PROCESSOR_STEAL = 12,   /* processor, sequence, the thread that had it */
    WIRE_PROCESSOR_STATUS = 13,  /* processor, state */
    WIRE_CREATE = 14,            /* goroutine, its stack, the creator's stack */
    WIRE_CREATE_IN_SYSCALL = 15, /* goroutine */
    WIRE_START = 16,             /* goroutine, sequence */
    WIRE_END = 17,
    WIRE_END_IN_SYSCALL = 18,
    WIRE_YIELD = 19,   /* reason, stack */
    WIRE_BLOCK = 20,   /* reason, stack */
    WIRE_UNBLOCK = 21, /* goroutine, sequence, stack */
    WIRE_SYSCALL = 22, /* the processor's sequence, stack */
    WIRE_RETURN = 23,
    WIRE_RETURN_BLOCKED = 24,
    WIRE_STATUS = 25,            /* goroutine, thread, a number that equals our enum go_state */
    WIRE_TASK_BEGIN = 40,        /* task, parent, name, stack */
    WIRE_TASK_END = 41,          /* task, stack */
    WIRE_REGION_BEGIN = 42,      /* task, name, stack */
    WIRE_REGION_END = 43,        /* task, name, stack */
    WIRE_SWITCH = 45,            /* goroutine, sequence */
    WIRE_SWITCH_AND_END = 46,    /* goroutine, sequence */
    WIRE_CREATE_BLOCKED = 47,    /* as WIRE_CREATE */
    WIRE_STATUS_WITH_STACK = 48, /* as WIRE_STATUS, and then a stack */

    WIRE_EXPERIMENTAL_BATCH = 49, /* one byte, and then as WIRE_BATCH */
    WIRE_CLOCKS = 50,             /* from 1.25: starts the batch that has the frequency */
    WIRE_CLOCK_SNAPSHOT = 51,     /* ticks, monotonic time, seconds and nanoseconds since 1970 */
    WIRE_END_OF_GENERATION = 52,  /* from 1.26: stands alone, between batches */
};

#define WIRE_LARGEST_BATCH (64 << 10)
