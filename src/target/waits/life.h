/* A thread's life is a chain of intervals, each charged to one state when it ends. */
#pragma once

#include "target/waits/objects.h"
#include "target/waits/stack.h"
#include "target/waits/totals.h"

/* Its first descriptor is the destination, which is seldom the one that waits for a disk. */
#define CALL_SENDFILE 40

/* The id in the PID namespace of this level, which must be the task's own or an outer one. */
INLINE int32_t id_at_level(const struct task_struct *task, uint32_t level)
{
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    const char *numbers = (const char *)pid + bpf_core_field_offset(struct pid, numbers);
    const struct upid *id = (const void *)(numbers + level * bpf_core_type_size(struct upid));
    return BPF_CORE_READ(id, nr);
}

INLINE int32_t process_id(const struct task_struct *task)
{
    return id_at_level(BPF_CORE_READ(task, group_leader), control.namespace_level);
}

INLINE void life_begin(struct thread *thread, struct task_struct *task, uint32_t image,
                       uint64_t now)
{
    thread->since = now;
    thread->mm = (uint64_t)task->mm;
    thread->regions_version = thread->ran_before_call = 0;
    thread->life = (struct thread_event){
        .type = EVENT_THREAD,
        .image = image,
        .pid = process_id(task),
        .tid = id_at_level(task, control.namespace_level),
        .own_tid = id_at_level(task, BPF_CORE_READ(task, thread_pid, level)),
    };
}

INLINE uint64_t life_running_time(const struct thread *thread, uint64_t now)
{
    return thread->life.times[STATE_RUNNING] + (now - thread->since);
}

INLINE void life_leave_cpu(struct thread *thread, uint64_t now)
{
    thread->life.times[STATE_RUNNING] = life_running_time(thread, now);
    thread->since = now;
}

/*
 * Charges the time off the processor: the wait until it was woken, and `sched` from there. A wakeup
 * can come just before the switch, and the wait then has no length. With `is_cut`, it was not over.
 */
GLOBAL int life_settle(struct thread *thread, uint64_t now, bool is_cut)
{
    if (!thread)
        return 0;
    struct trace_key *key = &thread->wait;
    if (thread->phase == PHASE_UNSEEN)
        *key = thread->first_wait;
    uint64_t since = thread->since < now ? thread->since : now;
    uint64_t ready = thread->woken > since && thread->woken < now ? thread->woken : since;
    if (key->kind != STATE_SCHED && is_cut && ready == since)
        ready = now;
    if (key->kind != STATE_SCHED && (is_cut || thread->phase == PHASE_UNSEEN))
        key->kind = STATE_PARTIAL;
    if (key->kind != STATE_IO && key->kind != STATE_BLOCK)
        key->waker_stack = key->waker_image = 0;
    if (key->kind == STATE_SCHED)
        ready = since;
    if (key->kind == STATE_PARTIAL && is_cut && !thread->life.waited) {
        thread->life.waited = ready - since;
        thread->life.open_wait = *key;
    }
    thread->life.times[at_most(key->kind, STATE_COUNT - 1)] += ready - since;
    thread->life.times[STATE_SCHED] += now - ready;
    thread->since = now;
    return total_add(key, ready - since, now - ready);
}

INLINE void life_end(struct thread *thread, enum thread_ending ending, uint64_t now)
{
    thread->phase = PHASE_IGNORED;
    thread->life.ending = ending;
    thread->life.time = now;
    send_or_count(&thread->life, sizeof thread->life);
}

INLINE void life_note_name(struct thread *thread, struct task_struct *task)
{
    bpf_core_read(thread->life.name, sizeof thread->life.name, &task->comm);
}

INLINE uint16_t call_of(struct task_struct *task, int number)
{
    if (number < 0)
        return CALL_NONE;
    if (number >= CALL_FIRST_32_BIT)
        return CALL_UNKNOWN;
    return task->thread_info.status & TS_COMPAT ? number + CALL_FIRST_32_BIT : number;
}

INLINE enum call_class class_of(uint16_t call)
{
    return call < CALL_COUNT ? control.classes[at_most(call, CALL_COUNT - 1)] : CLASS_IO;
}

INLINE bool awaits_disk(struct task_struct *task)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): libbpf's switch has no default */
    return BPF_CORE_READ_BITFIELD(task, in_iowait);
}

/* Fills the key, but for the stacks, of a task that has left the processor in `state`. */
INLINE void wait_describe(struct scratch *scratch, struct thread *thread, struct task_struct *task,
                          const struct pt_regs *registers, uint32_t state, struct trace_key *key)
{
    const uint64_t arguments[] = {registers->di, registers->si, registers->dx};
    key->call = call_of(task, (int)registers->orig_ax);
    /* A call that a stop interrupted goes on under another number, with the same arguments. */
    if (class_of(key->call) != CLASS_RESTART)
        thread->last_waiting_call = key->call + 1;
    else if (thread->last_waiting_call)
        key->call = thread->last_waiting_call - 1;
    struct wait_reading reading = wait_read(class_of(key->call), arguments);
    if (!state) {
        reading = (struct wait_reading){STATE_SCHED, SUBJECT_NONE};
    } else if (state & (TASK_STOPPED_OR_TRACED | TASK_FROZEN)) {
        reading = (struct wait_reading){STATE_BLOCK, SUBJECT_NONE};
        key->call = CALL_STOPPED;
    } else if ((reading.state != STATE_IO || key->call == CALL_SENDFILE) && awaits_disk(task)) {
        reading = (struct wait_reading){STATE_IO, SUBJECT_NONE};
    }
    key->kind = reading.state;
    key->subject = reading.subject;
    key->object = reading.subject >= SUBJECT_FUTEX ? arguments[0] : 0;
    uint32_t fd = arguments[0];
    if (reading.subject == SUBJECT_DESCRIPTOR ||
        (reading.subject == SUBJECT_POLLED && task == bpf_get_current_task_btf() &&
         !bpf_probe_read_user(&fd, sizeof fd, (const void *)arguments[0])))
        key->object = object_of_descriptor(scratch, task, fd);
}
