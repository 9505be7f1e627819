/* The maps, what is kept of each thread, and the ring. */
#pragma once

#include "target/waits/kernel.h"
#include "wire/wait_trace.h"

enum thread_phase {
    PHASE_IGNORED, /* it is ours, but awaits its exec or has ended */
    PHASE_UNSEEN,  /* adopted, and not switched in or out since */
    PHASE_ON_CPU,
    PHASE_OFF_CPU,
};

#define CACHED_REGIONS 8

/* Only the target's threads have one, which makes it the filter too. */
struct thread {
    enum thread_phase phase;
    uint32_t closings;
    uint64_t since, woken;
    struct trace_key wait;
    struct trace_key first_wait; /* of PHASE_UNSEEN, which the iterator writes from afar */

    uint16_t last_waiting_call; /* plus 1 */

    uint64_t ran_before_call; /* 0 outside a timed call */
    uint16_t call, call_count;

    uint64_t mm; /* the address space of its image, which an exec replaces before it is over */
    uint64_t stack_top; /* where its last walk ended */
    uint64_t regions_version;
    uint32_t next_region;
    struct code_region regions[CACHED_REGIONS];
    uint64_t sent_version, sent_code_pages; /* of its mappings, when they were last sent */

    struct thread_event life;
};

/* Programs that can interrupt each other each have a scratch area. */
enum scratch_user {
    FOR_SCHEDULER, /* all that run with interrupts off */
    FOR_CALLS,
    FOR_FORK,
    FOR_EXEC,
    FOR_ITERATOR,
    SCRATCH_COUNT,
};

#define PAGE_BITS 12
#define PAGE_SIZE (1 << PAGE_BITS)

/* A BPF stack has 512 bytes, for all the frames together. */
struct scratch {
    /* Of the task that is being looked at. */
    uint64_t mm;
    int32_t pid;
    volatile uint64_t number; /* a pointer that is stored here comes back as a number */

    /* A walk. */
    uint64_t window_start, window_size, last_top, window[PAGE_SIZE / 8];
    uint64_t hash, depth;
    bool lacks_rule;
    struct unwind_rule generated_rule;
    struct raw_stack_event raw;

    /* A search among mappings. */
    uint64_t node, last, pivots[15];
    struct code_region region;
    uint64_t region_count;
    struct regions_event regions;

    /* A path. */
    uint64_t dentry, mount;
    union {
        struct file_event file;
        struct object_event object;
    };
    struct image_event image;
};

struct trace_control control;

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct thread);
} threads SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SCRATCH_COUNT);
    __type(key, uint32_t);
    __type(value, struct scratch);
} scratches SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, TRACE_RING_SIZE);
} ring SEC(".maps");

#define KNOWN_SLOTS 65536

/* The stacks and objects that were sent. One that loses its slot is only sent again. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, KNOWN_SLOTS);
    __type(key, uint32_t);
    __type(value, uint64_t);
} known SEC(".maps");

INLINE struct thread *thread_of(struct task_struct *task)
{
    return control.end_time ? NULL : bpf_task_storage_get(&threads, task, NULL, 0);
}

/* The thread is the one whose stack and mappings are to be read, if any. */
INLINE struct scratch *scratch_for(uint32_t user, const struct thread *thread)
{
    struct scratch *scratch = bpf_map_lookup_elem(&scratches, &user);
    if (!either_is_null(scratch, thread)) {
        scratch->mm = thread->mm;
        scratch->pid = thread->life.pid;
    }
    return scratch;
}

INLINE uint64_t pointer_value(struct scratch *scratch, const void *pointer)
{
    scratch->number = (uint64_t)pointer;
    return scratch->number;
}

INLINE uint64_t ring_backlog(void)
{
    return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
}

/* Waking the tracer costs the program microseconds, so it is left to its timer where that will do.
 */
INLINE bool send(void *event, uint64_t size, bool is_urgent)
{
    bool wakes = is_urgent || ring_backlog() > TRACE_RING_SIZE / 8;
    return !bpf_ringbuf_output(&ring, event, size, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

INLINE void send_or_count(void *event, uint64_t size)
{
    if (!send(event, size, false))
        __sync_fetch_and_add(&control.lost_events, 1);
}

/* A hash as the number of a stack or an object, apart from those that are counted up. */
INLINE uint64_t number_from_hash(uint64_t hash)
{
    return hash | (uint64_t)1 << 63;
}

INLINE uint64_t *known_slot(uint64_t number)
{
    uint32_t index = number % KNOWN_SLOTS;
    return bpf_map_lookup_elem(&known, &index);
}
