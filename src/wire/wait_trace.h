/*
 * What the BPF programs and the tracer share. Totals stay in the kernel. The ring carries what
 * happens once: a new image, file, stack or object, a thread's end, and a total that lost its slot.
 * Whatever an event refers to came in an earlier one.
 */
#pragma once

#include "unwind/apply.h"
#include "wire/wait_call.h"
#include "wire/wait_stack.h"

#define TRACE_RING_SIZE (16 << 20)
#define TRACE_SAMPLE_PERIOD 5025000 /* nanoseconds; out of step with timers that programs set */

/* A stack is one of these, or else the number of an EVENT_STACK or EVENT_RAW_STACK. */
enum trace_stack {
    STACK_NONE,
    STACK_LOST,
    STACK_UNREAD,
    STACK_STARTING,
    STACK_EXEC,
    STACK_EXITING,
    STACK_KERNEL,
    STACK_32_BIT,
    STACK_INTERRUPT,
    STACK_STRANGER,
    STACK_FIRST_NUMBERED,
};

/* A total is of an enum thread_state, where STATE_RUNNING means CPU samples, or of one of these. */
enum {
    TOTAL_CALLS = STATE_COUNT, /* the time that calls spent running */
    TOTAL_SAMPLED_CALLS,       /* CPU samples inside calls, once calls are not timed any more */
    TOTAL_KIND_COUNT,
};

struct trace_key {
    uint64_t stack, waker_stack;
    uint64_t object; /* a futex's address, or the number of an EVENT_OBJECT; or 0 */
    uint32_t image, waker_image;
    uint16_t call;
    uint8_t kind, subject;
    uint32_t unused;
};

struct trace_amount {
    uint64_t delay;
    uint64_t ready; /* the time from the end of the wait until the thread ran */
    uint64_t count;
};

struct trace_total {
    struct trace_key key;
    struct trace_amount amount; /* a slot is free while the count is 0 */
};

/* Each processor has its own totals: a table for the scheduler's programs, and one for calls. */
enum {
    TOTAL_WAYS = 4,
    TOTAL_BUCKETS = 512,
    TOTAL_TABLES = 2,
};

struct total_bucket {
    struct trace_total slots[TOTAL_WAYS];
};

/* The tracer fills the rules through a mapping. It clears a slot's location while it writes. */
enum {
    RULE_WAYS = 4,
    RULE_BUCKET_BITS = 15,
};

struct rule_bucket {
    uint64_t locations[RULE_WAYS];
    struct unwind_rule rules[RULE_WAYS];
};

static inline uint64_t trace_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static inline uint32_t rule_bucket_of(uint64_t location)
{
    return location * 0x9e3779b97f4a7c15 >> (64 - RULE_BUCKET_BITS);
}

/* What a pass of the iterator over all tasks does. */
enum trace_pass {
    PASS_ADOPT,   /* starts to record the threads of the chosen processes */
    PASS_REGIONS, /* sends the regions of one image */
    PASS_CLOSE,   /* ends every thread's life, a batch at a time */
};

/* From then on, stacks that differ only in generated code are one. */
#define CODE_ERA_NAMELESS UINT32_MAX

/* The programs' global variable, which the tracer maps. */
struct trace_control {
    /* The tracer sets these. */
    uint8_t classes[CALL_COUNT];
    uint32_t pass, wanted_image;
    bool awaits_exec, times_calls;
    uint32_t code_era; /* rises when generated code with a name is replaced */
    uint64_t end_time; /* once it is set, nothing more is recorded */

    /* The first pass notes when and where the tracer is. */
    uint64_t start_time;
    uint32_t namespace_level;
    uint64_t root_dentry, root_mount;

    uint32_t passed; /* how many threads this pass acted on */
    uint32_t last_image, last_file;
    uint64_t last_stack;
    int64_t live_threads;
    uint64_t timed_calls; /* counted in steps, so that processors seldom share the line */

    /* What found the ring full. */
    uint64_t lost_events;
    struct trace_amount lost[TOTAL_KIND_COUNT];
};

enum trace_event {
    EVENT_IMAGE,
    EVENT_FILE,
    EVENT_REGIONS,
    EVENT_STACK,
    EVENT_PIECE,
    EVENT_RAW_STACK,
    EVENT_OBJECT,
    EVENT_TOTAL,
    EVENT_THREAD,
};

#define TRACE_NAME_SIZE 16
#define TRACE_TEXT_SIZE 4096

/* Names, the innermost first, each with its NUL. An event ends where they do. */
struct trace_path {
    uint32_t size;
    char names[TRACE_TEXT_SIZE + 256];
};

struct image_event {
    uint32_t type, image;
    uint32_t origin; /* the image that forked, or that was there before the exec */
    bool is_exec;
    int32_t pid, parent_pid;
    uint32_t executable; /* a file */
    uint64_t time, start_time;
    char name[TRACE_NAME_SIZE];
    char arguments[TRACE_TEXT_SIZE]; /* of an exec; the event ends where they do */
};

struct file_event {
    uint32_t type, file;
    int32_t pid; /* of a process that maps it from `start` to `end` */
    uint32_t modified_nanoseconds;
    uint64_t start, end, size;
    struct trace_path path;
};

/* They replace those that they overlap. The event ends where they do. */
#define REGIONS_PER_EVENT 64
struct regions_event {
    uint32_t type, image;
    struct code_region regions[REGIONS_PER_EVENT];
};

struct stack_event {
    uint32_t type;
    uint32_t image; /* in which its generated code has its names */
    bool is_whole;
    uint64_t stack;
    uint64_t locations[WAIT_DEEPEST_STACK]; /* the event ends where they do */
};

/* Bytes of a stack, for the raw stack that follows. */
#define PIECE_SIZE 1024
struct piece_event {
    uint32_t type;
    uint64_t stack, address;
    uint64_t words[PIECE_SIZE / 8];
};

/* A stack whose walk met a location without a rule. The tracer goes on from there. */
struct raw_stack_event {
    uint32_t type, image;
    int32_t tid;
    bool lacks_regions; /* the process has too many mappings to list on the spot */
    bool is_asleep;     /* and its stack stays as it is while it has had `turns` on a processor */
    uint64_t turns, code_pages;
    struct unwind_registers at;
    struct code_region region; /* of `at.pc`, if that is known */
    struct stack_event walked;
};

enum object_type {
    OBJECT_FILE,
    OBJECT_PIPE,
    OBJECT_ANONYMOUS, /* the path is one name, such as "[eventfd]" */
    OBJECT_SOCKET,    /* the path is one name, the address of a Unix socket */
};

struct trace_socket {
    uint16_t family, protocol;
    uint16_t port;
    uint16_t is_outgoing; /* port and address are then the peer's */
    uint64_t address[2];
};

struct object_event {
    uint32_t type, object_type;
    uint64_t object;
    struct trace_socket socket;
    struct trace_path path;
};

struct total_event {
    uint32_t type;
    struct trace_total total;
};

enum thread_ending {
    THREAD_EXITED,
    THREAD_EXECUTED,
    THREAD_GOES_ON,
};

struct thread_event {
    uint32_t type, image;
    int32_t pid, tid, own_tid;
    uint32_t ending;
    int32_t status;
    int32_t owner; /* read when it was killed */
    char name[TRACE_NAME_SIZE];
    uint64_t time;
    uint64_t times[STATE_COUNT];
    uint64_t waited; /* in `open_wait`, which the end of the process or of the recording cut */
    struct trace_key open_wait;
};
