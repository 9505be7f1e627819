/* What a system call and its arguments say about a wait. BPF and the sampler both ask here. */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>

/* A call is a number below CALL_COUNT, or one of the three that follow it. */
enum {
    CALL_FIRST_32_BIT = 512, /* plus the number in the 32-bit table */
    CALL_COUNT = 1024,
    CALL_NONE = CALL_COUNT, /* a thread that sleeps outside any call waits for a page */
    CALL_STOPPED,           /* by a signal, a debugger or the freezer */
    CALL_UNKNOWN,
};

/* What a thread is doing. They add up to its life. */
enum thread_state {
    STATE_RUNNING,
    STATE_IO,
    STATE_BLOCK,
    STATE_SLEEP,
    STATE_SCHED,
    STATE_PARTIAL,
    STATE_COUNT,
};

enum call_class {
    CLASS_IO,
    CLASS_DESCRIPTOR, /* I/O on the first argument */
    CLASS_POLL,       /* an array of struct pollfd, and its length */
    CLASS_SELECT,     /* the first argument counts descriptors */
    CLASS_BLOCK,
    CLASS_FILE_LOCK, /* blocks on the first argument */
    CLASS_FUTEX,
    CLASS_SLEEP,
    CLASS_RESTART, /* goes on with the thread's last wait */
};

enum wait_subject {
    SUBJECT_NONE,
    SUBJECT_DESCRIPTOR,
    SUBJECT_POLLED, /* the address of the one descriptor that is polled */
    /* The rest are addresses of futexes, with what the arguments suggest that they are for. */
    SUBJECT_FUTEX,
    SUBJECT_LOCK,
    SUBJECT_THREAD,
};

struct wait_reading {
    enum thread_state state;
    enum wait_subject subject; /* what the first argument is */
};

/* The start of glibc's pthread_mutex_t. */
struct mutex_head {
    uint32_t lock, count, owner, users, kind;
};

/* The id of the thread that holds it, or 0. Other locks have the program's data in these places. */
static inline int32_t mutex_owner(const struct mutex_head *mutex)
{
    enum {
        PID_LIMIT = 1 << 22,
        KIND_BITS = 0x3f3 | 0x7ff80000, /* the type, its flags, and a priority ceiling */
    };
    bool is_held =
        mutex->lock && mutex->users && mutex->owner < PID_LIMIT && !(mutex->kind & ~KIND_BITS);
    return is_held ? (int32_t)mutex->owner : 0;
}

static inline enum wait_subject futex_subject(uint32_t operation, uint32_t value)
{
    enum {
        CONTENDED = 2 /* in the locks of glibc and of Rust */
    };
    uint32_t command = operation & FUTEX_CMD_MASK;
    if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
        return SUBJECT_LOCK;
    /* The kernel clears an exiting thread's id, and wakes it as a shared futex. */
    if (operation == (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME) && value > 1 && value < 1U << 22)
        return SUBJECT_THREAD;
    return value == CONTENDED ? SUBJECT_LOCK : SUBJECT_FUTEX;
}

static inline struct wait_reading wait_read(enum call_class class, const uint64_t arguments[3])
{
    switch (class) {
    case CLASS_DESCRIPTOR:
        return (struct wait_reading){STATE_IO, SUBJECT_DESCRIPTOR};
    case CLASS_POLL:
        return (struct wait_reading){(uint32_t)arguments[1] ? STATE_IO : STATE_SLEEP,
                                     (uint32_t)arguments[1] == 1 ? SUBJECT_POLLED : SUBJECT_NONE};
    case CLASS_SELECT:
        return (struct wait_reading){(uint32_t)arguments[0] ? STATE_IO : STATE_SLEEP, SUBJECT_NONE};
    case CLASS_BLOCK:
        return (struct wait_reading){STATE_BLOCK, SUBJECT_NONE};
    case CLASS_FILE_LOCK:
        return (struct wait_reading){STATE_BLOCK, SUBJECT_DESCRIPTOR};
    case CLASS_FUTEX:
        return (struct wait_reading){STATE_BLOCK, futex_subject(arguments[1], arguments[2])};
    case CLASS_SLEEP:
    case CLASS_RESTART:
        return (struct wait_reading){STATE_SLEEP, SUBJECT_NONE};
    default:
        return (struct wait_reading){STATE_IO, SUBJECT_NONE};
    }
}
