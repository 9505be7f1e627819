/*
 * Walks the current thread's stack by the rules that the tracer has put in a table. Where a rule is
 * missing, the stack's bytes go to the tracer, which walks on and adds the rules that it used.
 */
#pragma once

#include "target/waits/regions.h"
#include "unwind/generated.h"

#define LONGEST_COPY (128 << 10)
#define LARGEST_STACK (8 << 20)
#define COROUTINE_COPY (32 << 10) /* of a stack whose end is not known */
#define RED_ZONE 128
#define WINDOW_STEP 64
#define CALL_VFORK 58

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1 << RULE_BUCKET_BITS);
    __type(key, uint32_t);
    __type(value, struct rule_bucket);
} rules SEC(".maps");

/*
 * One read of many words costs little more than that of one. So a window goes on to where the
 * thread's last walk ended, but never into another page, which may be absent.
 */
GLOBAL int stack_move_window(struct scratch *scratch, uint64_t address)
{
    if (!scratch)
        return false;
    uint64_t start = address & -(uint64_t)WINDOW_STEP, room = PAGE_SIZE - start % PAGE_SIZE;
    uint64_t size = scratch->last_top > address ? scratch->last_top - start + WINDOW_STEP : room;
    size = at_most(size < room ? size : room, PAGE_SIZE);
    bool is_read = !bpf_probe_read_user(scratch->window, size, (const void *)start);
    scratch->window_start = start;
    scratch->window_size = is_read ? size : 0;
    return is_read;
}

INLINE bool stack_read(void *context, uint64_t address, uint64_t *word)
{
    struct scratch *scratch = context;
    if (address - scratch->window_start >= scratch->window_size &&
        !stack_move_window(scratch, address))
        return false;
    *word = scratch->window[(address - scratch->window_start) % PAGE_SIZE / 8];
    return true;
}

GLOBAL int stack_cache_region(struct scratch *scratch, struct thread *thread, uint64_t address)
{
    if (either_is_null(scratch, thread) || !region_find(scratch, address))
        return false;
    scratch->raw.region = thread->regions[thread->next_region++ % CACHED_REGIONS] = scratch->region;
    return true;
}

/* Puts the region of an address into `scratch->raw`, if it is in code. */
INLINE bool stack_find_region(struct scratch *scratch, struct thread *thread, uint64_t address)
{
    for (size_t i = 0; i < CACHED_REGIONS; i++) {
        if (code_region_holds(&thread->regions[i], address)) {
            scratch->raw.region = thread->regions[i];
            return true;
        }
    }
    return stack_cache_region(scratch, thread, address);
}

/* Generated code is freed and its place used again, so its rule is never kept. */
GLOBAL int stack_meet_generated(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    uint64_t word = 0;
    bpf_probe_read_user(&word, sizeof word, (const void *)(scratch->raw.at.pc - GENERATED_LEAD));
    scratch->generated_rule = unwind_generated_rule(word);
    /* An address has its name in one image, and only until other code takes its place. */
    uint64_t era = control.code_era;
    if (era != CODE_ERA_NAMELESS)
        scratch->hash = trace_mix(trace_mix(scratch->hash, era << 32 | scratch->raw.walked.image),
                                  scratch->raw.at.pc);
    return 0;
}

INLINE bool stack_find_rule(struct scratch *scratch, uint64_t location, struct unwind_rule *rule)
{
    if (location & LOCATION_GENERATED) {
        stack_meet_generated(scratch);
        *rule = scratch->generated_rule;
        return true;
    }
    uint32_t index = rule_bucket_of(location);
    const struct rule_bucket *bucket = bpf_map_lookup_elem(&rules, &index);
    if (!bucket)
        return false;
    uint64_t way = 0;
    for (size_t i = 1; i < RULE_WAYS; i++)
        way |= i & -(uint64_t)(bucket->locations[i] == location);
    way = at_most(way, RULE_WAYS - 1);
    *rule = bucket->rules[way];
    barrier();
    return bucket->locations[way] == location;
}

/* The location of the frame at `scratch->raw.at`, or 0 if that is not in code. */
INLINE uint64_t stack_locate(struct scratch *scratch, struct thread *thread)
{
    uint64_t address = scratch->raw.at.pc - 1;
    if (!code_region_holds(&scratch->raw.region, address) &&
        !stack_find_region(scratch, thread, address))
        return 0;
    return code_region_locate(&scratch->raw.region, address);
}

INLINE void stack_push(struct scratch *scratch, uint64_t location)
{
    scratch->raw.walked.locations[scratch->depth++ % WAIT_DEEPEST_STACK] = location;
    /* For generated code, stack_meet_generated has decided whether the address counts. */
    scratch->hash =
        trace_mix(scratch->hash, location < LOCATION_GENERATED ? location : LOCATION_GENERATED);
}

/* Returns whether the walk goes on. */
INLINE bool stack_step(struct scratch *scratch, struct thread *thread)
{
    uint64_t location = stack_locate(scratch, thread);
    if (!location)
        return false;
    struct unwind_rule rule;
    if (!stack_find_rule(scratch, location, &rule)) {
        scratch->lacks_rule = true;
        return false;
    }
    if (unwind_refutes(rule, &scratch->raw.at))
        return false;
    stack_push(scratch, location);
    enum unwind_outcome outcome = unwind_apply(rule, &scratch->raw.at, stack_read, scratch);
    scratch->raw.walked.is_whole = outcome == UNWIND_WHOLE;
    return outcome == UNWIND_GOES_ON;
}

struct stack_walk {
    struct scratch *scratch;
    struct thread *thread;
};

static long stack_walk_on(uint32_t index UNUSED, struct stack_walk *walk)
{
    return !stack_step(walk->scratch, walk->thread);
}

struct stack_copy {
    uint64_t stack, start;
};

/* A page that is not in memory holds no frame that the thread could return to without a fault. */
static long stack_send_piece(uint32_t index, struct stack_copy *copy)
{
    struct piece_event *piece = bpf_ringbuf_reserve(&ring, sizeof *piece, 0);
    if (!piece)
        return 1;
    piece->type = EVENT_PIECE;
    piece->stack = copy->stack;
    piece->address = copy->start + (uint64_t)index * PIECE_SIZE;
    if (bpf_probe_read_user(piece->words, PIECE_SIZE, (const void *)piece->address))
        bpf_ringbuf_discard(piece, BPF_RB_NO_WAKEUP);
    else
        bpf_ringbuf_submit(piece, BPF_RB_NO_WAKEUP);
    return 0;
}

INLINE uint64_t stack_event_size(const struct scratch *scratch)
{
    return offsetof(struct stack_event, locations) +
           at_most(scratch->depth, WAIT_DEEPEST_STACK) * sizeof(uint64_t);
}

/* Numbers the raw stack. The caller sends its pieces, if it can read them, and then the event. */
INLINE void raw_stack_begin(struct scratch *scratch, const struct thread *thread,
                            struct task_struct *task)
{
    struct raw_stack_event *raw = &scratch->raw;
    raw->type = EVENT_RAW_STACK;
    raw->image = raw->walked.image = thread->life.image;
    raw->tid = thread->life.tid;
    raw->turns = bpf_core_field_exists(task->sched_info.pcount) ? task->sched_info.pcount : 0;
    raw->code_pages = task->mm->exec_vm;
    raw->walked.stack = __sync_fetch_and_add(&control.last_stack, 1) + STACK_FIRST_NUMBERED;
}

INLINE void raw_stack_send(struct scratch *scratch, bool is_urgent)
{
    uint64_t size = offsetof(struct raw_stack_event, walked) + stack_event_size(scratch);
    if (!send(&scratch->raw, size, is_urgent))
        scratch->raw.walked.stack = STACK_LOST;
}

/* A thread's stack ends below its control block, and the first one's below the arguments. */
INLINE uint64_t stack_size_above(struct task_struct *task, uint64_t start)
{
    uint64_t to_block = task->thread.fsbase - start, to_arguments = task->mm->start_stack - start;
    uint64_t size = to_block < to_arguments ? to_block : to_arguments;
    return size < LONGEST_COPY ? size : size < LARGEST_STACK ? LONGEST_COPY : COROUTINE_COPY;
}

enum stack_occasion {
    AT_CALL,
    AT_WAIT,
    AT_INTERRUPT,
};

GLOBAL int stack_hand_over(struct scratch *scratch, struct thread *thread, uint32_t occasion)
{
    if (either_is_null(scratch, thread))
        return 0;
    /* One wait can be most of a profile. The last quarter is for events that are not stacks. */
    if (ring_backlog() > (occasion == AT_WAIT ? TRACE_RING_SIZE / 4 * 3 : TRACE_RING_SIZE / 2)) {
        scratch->raw.walked.stack = STACK_LOST;
        return 0;
    }
    struct task_struct *task = bpf_get_current_task_btf();
    /* An interrupted thread is anywhere in its code, so such misses are many, and must be cheap. */
    scratch->raw.lacks_regions =
        !regions_update(scratch, thread, task->mm, occasion != AT_INTERRUPT);
    scratch->raw.is_asleep = occasion == AT_WAIT;
    raw_stack_begin(scratch, thread, task);

    uint64_t start = (scratch->raw.at.sp - RED_ZONE) & -(uint64_t)PIECE_SIZE;
    uint64_t size = stack_size_above(task, start);
    bpf_loop(size / PIECE_SIZE + 1, stack_send_piece,
             &(struct stack_copy){scratch->raw.walked.stack, start}, 0);
    raw_stack_send(scratch, occasion != AT_INTERRUPT);
    return 0;
}

/* A label if the task has no stack that can be walked; else STACK_NONE. */
INLINE enum trace_stack stack_obstacle(const struct thread *thread, struct task_struct *task,
                                       const struct pt_regs *registers)
{
    if (!task->mm)
        return STACK_EXITING;
    if ((uint64_t)task->mm != thread->mm)
        return STACK_EXEC;
    if (registers->sp == task->mm->start_stack)
        return STACK_STARTING;
    if (!registers->ip)
        return STACK_KERNEL;
    return registers->cs == USER_32_BIT_CODE ? STACK_32_BIT : STACK_NONE;
}

INLINE void stack_begin(struct scratch *scratch, struct thread *thread,
                        const struct pt_regs *registers)
{
    int call = (int)registers->orig_ax;
    scratch->raw.at = (struct unwind_registers){
        .pc = registers->ip + (call < 0), .sp = registers->sp, .fp = registers->bp};
    scratch->raw.walked.image = thread->life.image;
    scratch->raw.region = (struct code_region){0};
    scratch->raw.walked.is_whole = scratch->lacks_rule = false;
    scratch->last_top = thread->stack_top;
    scratch->window_size = scratch->hash = scratch->depth = 0;
    /* The child uses the stack meanwhile, so glibc keeps the return address in a register. */
    uint64_t location = call == CALL_VFORK ? stack_locate(scratch, thread) : 0;
    if (location) {
        stack_push(scratch, location);
        scratch->raw.at.pc = registers->di;
    }
}

/* The number of the current thread's stack. */
INLINE uint64_t stack_take(struct scratch *scratch, struct thread *thread, struct task_struct *task,
                           const struct pt_regs *registers, enum stack_occasion occasion)
{
    enum trace_stack label = stack_obstacle(thread, task, registers);
    if (label)
        return label;
    uint64_t version = mappings_version(task->mm);
    if (thread->regions_version != version) {
        thread->regions_version = version;
        __builtin_memset(thread->regions, 0, sizeof thread->regions);
    }
    stack_begin(scratch, thread, registers);
    bpf_loop(WAIT_DEEPEST_STACK - scratch->depth, stack_walk_on,
             &(struct stack_walk){scratch, thread}, 0);
    thread->stack_top = scratch->raw.at.sp;
    struct stack_event *event = &scratch->raw.walked;
    if (scratch->lacks_rule) {
        stack_hand_over(scratch, thread, occasion);
        return event->stack;
    }
    uint64_t number = number_from_hash(trace_mix(scratch->hash, event->is_whole));
    uint64_t *slot = known_slot(number);
    if (!slot || *slot == number)
        return number;
    event->type = EVENT_STACK;
    event->stack = number;
    return send(event, stack_event_size(scratch), false) ? *slot = number : STACK_LOST;
}
