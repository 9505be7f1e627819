/*
 * The records of formats 1.5 to 1.21. Each starts with a byte that has the type in its low six
 * bits. The top two say how many varints follow: one more than they count, or in 1.5 two more. If
 * both are set, the size of the varints in bytes comes first.
 */
#pragma once

#include <glib.h>

#include "base/cursor.h"

/* An event's numbers are the ticks since the batch's last event, and then those listed here. */
enum old_type {
    OLD_BATCH = 1,     /* no event: processor, in 1.5 a sequence number, ticks */
    OLD_FREQUENCY = 2, /* no event: ticks in a second */
    OLD_STACK = 3,     /* no event: id, depth, frames */
    OLD_PROCESSOR_COUNT = 4,
    OLD_CREATE = 13, /* goroutine, entry stack (in 1.5 an address), stack */
    OLD_START = 14,  /* goroutine, sequence (from 1.7) */
    OLD_END = 15,
    OLD_STOP = 16, /* stack, as have the next four and every kind of block */
    OLD_YIELD = 17,
    OLD_PREEMPT = 18,
    OLD_SLEEP = 19,
    OLD_BLOCK = 20,
    OLD_WAKE = 21, /* goroutine, sequence (from 1.7), stack */
    OLD_BLOCK_SEND = 22,
    OLD_BLOCK_RECEIVE = 23,
    OLD_BLOCK_SELECT = 24,
    OLD_BLOCK_SYNC = 25,
    OLD_BLOCK_CONDITION = 26,
    OLD_BLOCK_NETWORK = 27,
    OLD_SYSCALL = 28,       /* stack */
    OLD_SYSCALL_EXIT = 29,  /* goroutine, sequence, the ticks of the real exit or 0 */
    OLD_SYSCALL_BLOCK = 30, /* the call that is under way has lost its processor */
    OLD_WAS_WAITING = 31,   /* goroutine */
    OLD_WAS_IN_SYSCALL = 32,
    OLD_TIMER_GOROUTINE = 35, /* no event */
    OLD_STRING = 37,          /* no event: id, length, bytes */
    OLD_START_LOCAL = 38,     /* these three have no sequence: the processor orders them */
    OLD_WAKE_LOCAL = 39,
    OLD_SYSCALL_EXIT_LOCAL = 40,
    OLD_START_LABELLED = 41,
    OLD_BLOCK_COLLECTOR = 42,
    OLD_ASSIST_END = 44,
    OLD_TASK_BEGIN = 45, /* task, parent, name, stack */
    OLD_TASK_END = 46,   /* task, stack */
    OLD_REGION = 47,     /* task, 0 to begin or 1 to end, name, stack */
    OLD_LOG = 48,        /* a length and that many bytes follow its numbers */
    OLD_CPU_SAMPLE = 49, /* real ticks, processor, goroutine, stack */
    OLD_TYPE_LIMIT = 64,
};

#define OLD_BIT(type) (UINT64_C(1) << (type))
/* What the index takes for itself. */
#define OLD_UNTIMED                                                                                \
    (OLD_BIT(OLD_BATCH) | OLD_BIT(OLD_FREQUENCY) | OLD_BIT(OLD_STACK) |                            \
     OLD_BIT(OLD_TIMER_GOROUTINE) | OLD_BIT(OLD_STRING) | OLD_BIT(OLD_CPU_SAMPLE))

enum {
    OLD_FIRST_VERSION = 5, /* every event has a step of one global sequence before its ticks */
    OLD_COUNT_SHIFT = 6,
    OLD_SIZED = 3,
    OLD_MOST_NUMBERS = 6,
    OLD_BUFFER_SIZE = 64 << 10, /* of the runtime, so no record is longer */
};

struct old_record {
    enum old_type type;
    uint64_t numbers[OLD_MOST_NUMBERS]; /* the first ones; 0 where there are fewer */
    struct cursor body;                 /* a string's bytes, or all the numbers if it is sized */
};

/* Any record. False if it does not end before `bytes` do. */
bool old_record_read(struct cursor *bytes, unsigned version, struct old_record *record);

/* The types that this version has, as bits. */
uint64_t old_known_types(unsigned version);

/* A varint, read without bounds: the caller has slack after its bytes, and checks afterwards. */
static inline uint64_t old_number(const uint8_t **at)
{
    const uint8_t *bytes = *at;
    uint64_t value = *bytes++;
    if (value >= 0x80) {
        value &= 0x7f;
        unsigned shift = 7;
        do {
            value |= (uint64_t)(*bytes & 0x7f) << shift;
            shift += 7;
        } while (*bytes++ >= 0x80 && shift < 64);
    }
    *at = bytes;
    return value;
}
