/* The programs. Each first looks for its thread's state, and so ignores all but the target. */
#include "target/waits/life.h"

#include <bpf/bpf_tracing.h>

/* The kernel lends its helpers for reading memory only to programs under a licence that it knows.
 */
char licence[] SEC("license") = "Dual MIT/GPL";

#define CALLS_PER_STEP 64
#define CLOSED_PER_PASS 8192
#define REGIONS_SENT (1U << 31) /* in a value of `chosen` */

/* From the pids that the tracer wants to their images. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 32768);
    __type(key, int32_t);
    __type(value, uint32_t);
} chosen SEC(".maps");

INLINE bool is_being_killed(struct task_struct *task)
{
    return task->pending.signal.sig[0] & 1 << (SIGKILL - 1);
}

INLINE void switch_out(struct thread *thread, struct task_struct *task, uint32_t state)
{
    struct scratch *scratch = scratch_for(FOR_SCHEDULER, thread);
    if (!scratch)
        return;
    struct trace_key *key = &thread->wait;
    const struct pt_regs *registers = user_registers(task);
    wait_describe(scratch, thread, task, registers, state, key);
    key->image = thread->life.image;
    key->stack = stack_take(scratch, thread, task, registers, state ? AT_WAIT : AT_INTERRUPT);
    /* The tracer names a lock by the files around it. */
    if (key->subject >= SUBJECT_FUTEX && key->stack >= STACK_FIRST_NUMBERED)
        regions_update(scratch, thread, task->mm, false);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *from, struct task_struct *to,
             uint32_t state)
{
    struct thread *leaving = thread_of(from);
    uint64_t now = 0;
    if (leaving && leaving->phase != PHASE_IGNORED) {
        life_leave_cpu(leaving, now = bpf_ktime_get_ns());
        leaving->phase = PHASE_OFF_CPU;
        switch_out(leaving, from, preempted ? 0 : state);
    }
    struct thread *coming = thread_of(to);
    if (coming && coming->phase != PHASE_IGNORED) {
        life_settle(coming, now ?: bpf_ktime_get_ns(), is_being_killed(to));
        coming->phase = PHASE_ON_CPU;
    }
    return 0;
}

INLINE bool awaits_packet(struct task_struct *task)
{
    const struct pt_regs *registers = user_registers(task);
    return !(task->__state & TASK_UNINTERRUPTIBLE) &&
           class_of(call_of(task, (int)registers->orig_ax)) < CLASS_BLOCK;
}

/*
 * Whether the current thread's own call is what wakes. An interrupt of a call runs on a stack of
 * its own. So does the delivery of a packet over loopback, which is the sender's doing.
 */
INLINE bool is_own_doing(struct scratch *scratch, const void *context, struct task_struct *task,
                         const struct pt_regs *registers, struct task_struct *woken)
{
    uint16_t call = call_of(task, (int)registers->orig_ax);
    if (call == CALL_NONE || task->flags & PF_KTHREAD)
        return false;
    uint64_t bottom = pointer_value(scratch, task->stack);
    return pointer_value(scratch, context) - bottom < pointer_value(scratch, registers) - bottom ||
           (class_of(call) == CLASS_DESCRIPTOR && awaits_packet(woken));
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
    struct thread *woken = thread_of(task);
    if (!woken || woken->phase == PHASE_IGNORED)
        return 0;
    woken->woken = bpf_ktime_get_ns();
    struct task_struct *current = bpf_get_current_task_btf();
    const struct pt_regs *registers = user_registers(current);
    struct thread *waker = thread_of(current);
    struct scratch *scratch = scratch_for(FOR_SCHEDULER, waker);
    struct trace_key *key = &woken->wait;
    key->waker_image = woken->life.image;
    if (!scratch || !is_own_doing(scratch, ctx, current, registers, task)) {
        key->waker_stack = STACK_INTERRUPT;
    } else if (!waker) {
        key->waker_stack = STACK_STRANGER;
    } else {
        key->waker_image = waker->life.image;
        key->waker_stack = stack_take(scratch, waker, current, registers, AT_CALL);
    }
    return 0;
}

SEC("perf_event")
int on_sample(void *context UNUSED)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = thread_of(task);
    struct scratch *scratch = thread ? scratch_for(FOR_SCHEDULER, thread) : NULL;
    if (!scratch || thread->phase == PHASE_IGNORED)
        return 0;
    const struct pt_regs *registers = user_registers(task);
    struct trace_key key = {.image = thread->life.image,
                            .call = call_of(task, (int)registers->orig_ax)};
    key.kind = key.call == CALL_NONE || control.times_calls ? STATE_RUNNING : TOTAL_SAMPLED_CALLS;
    key.stack = stack_take(scratch, thread, task, registers, AT_INTERRUPT);
    total_add(&key, TRACE_SAMPLE_PERIOD, 0);
    return 0;
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_call, struct pt_regs *registers UNUSED, long number)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = thread_of(task);
    if (!thread || thread->phase == PHASE_IGNORED || !control.times_calls)
        return 0;
    thread->phase = PHASE_ON_CPU;
    thread->call = call_of(task, (int)number);
    thread->ran_before_call = life_running_time(thread, bpf_ktime_get_ns());
    return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_return, const struct pt_regs *registers)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = thread_of(task);
    if (!thread || !thread->ran_before_call)
        return 0;
    uint64_t ran = life_running_time(thread, bpf_ktime_get_ns()) - thread->ran_before_call;
    thread->ran_before_call = 0;
    struct scratch *scratch = scratch_for(FOR_CALLS, thread);
    if (!scratch)
        return 0;
    struct trace_key key = {.image = thread->life.image, .call = thread->call, .kind = TOTAL_CALLS};
    key.stack = stack_take(scratch, thread, task, registers, AT_CALL);
    total_add(&key, ran, 0);
    if (thread->call_count++ % CALLS_PER_STEP == CALLS_PER_STEP / 2)
        __sync_fetch_and_add(&control.timed_calls, CALLS_PER_STEP);
    return 0;
}

/* Fills all but the executable and the arguments, and returns the size of that. */
INLINE uint64_t image_describe(struct image_event *event, const struct thread *thread,
                               struct task_struct *task, uint32_t origin)
{
    event->type = EVENT_IMAGE;
    event->image = thread->life.image;
    event->origin = origin;
    event->is_exec = false;
    event->pid = thread->life.pid;
    bool sees_parent =
        BPF_CORE_READ(task, real_parent, thread_pid, level) >= control.namespace_level;
    event->parent_pid = sees_parent ? process_id(task->real_parent) : 0;
    event->time = thread->since;
    event->start_time = task->group_leader->start_boottime;
    bpf_core_read(event->name, sizeof event->name, &task->comm);
    return offsetof(struct image_event, arguments);
}

INLINE uint32_t image_new(void)
{
    return __sync_fetch_and_add(&control.last_image, 1) + 1;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent_task, struct task_struct *task)
{
    struct thread *parent = thread_of(parent_task);
    struct scratch *scratch = parent ? scratch_for(FOR_FORK, parent) : NULL;
    if (!scratch || parent->phase == PHASE_IGNORED)
        return 0;
    struct thread *thread =
        bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread) {
        __sync_fetch_and_add(&control.lost_events, 1);
        return 0;
    }
    /* Once here, and not by each child. */
    regions_update(scratch, parent, parent_task->mm, false);
    thread->sent_code_pages = parent->sent_code_pages;

    bool is_process = task->tgid != parent_task->tgid;
    life_begin(thread, task, is_process ? image_new() : parent->life.image, bpf_ktime_get_ns());
    thread->wait = (struct trace_key){STACK_STARTING, .image = thread->life.image,
                                      .call = CALL_NONE, .kind = STATE_SCHED};
    thread->phase = PHASE_OFF_CPU;
    __sync_fetch_and_add(&control.live_threads, 1);
    if (is_process)
        send_or_count(&scratch->image,
                      image_describe(&scratch->image, thread, task, parent->life.image));
    return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
    struct thread *thread = thread_of(task);
    if (!thread)
        return 0;
    uint64_t now = bpf_ktime_get_ns();
    uint32_t origin = thread->phase == PHASE_IGNORED ? 0 : thread->life.image;
    if (origin) {
        life_leave_cpu(thread, now);
        life_end(thread, THREAD_EXECUTED, now);
    }
    life_begin(thread, task, image_new(), now);
    thread->sent_version = thread->sent_code_pages = 0;
    thread->phase = PHASE_ON_CPU;

    struct scratch *scratch = scratch_for(FOR_EXEC, thread);
    if (!scratch)
        return 0;
    struct image_event *event = &scratch->image;
    struct mm_struct *mm = task->mm;
    uint64_t head = image_describe(event, thread, task, origin);
    uint64_t size = at_most(mm->arg_end - mm->arg_start, sizeof event->arguments);
    event->is_exec = true;
    scratch->region = (struct code_region){0};
    event->executable = file_number(scratch, (uint64_t)BPF_CORE_READ(mm, exe_file));
    bpf_probe_read_user(event->arguments, size, (const void *)mm->arg_start);
    send_or_count(event, head + size);
    return 0;
}

/* No thread of a dying process runs again, so who holds a mutex now held it all along. */
SEC("tp_btf/signal_deliver")
int BPF_PROG(on_signal)
{
    struct thread *thread = thread_of(bpf_get_current_task_btf());
    struct mutex_head mutex;
    if (thread && thread->life.waited && thread->life.open_wait.subject == SUBJECT_LOCK &&
        !bpf_probe_read_user(&mutex, sizeof mutex, (const void *)thread->life.open_wait.object))
        thread->life.owner = mutex_owner(&mutex);
    return 0;
}

/* Once the recording has stopped. The iterator and the thread's own exit may race to do it. */
INLINE void close_life(struct thread *thread, struct task_struct *task)
{
    if (thread->phase == PHASE_IGNORED || __sync_fetch_and_add(&thread->closings, 1))
        return;
    uint64_t now = control.end_time > thread->since ? control.end_time : thread->since;
    bool is_unseen = thread->phase == PHASE_UNSEEN;
    if (thread->phase == PHASE_ON_CPU || (is_unseen && thread->first_wait.stack == STACK_UNREAD))
        life_leave_cpu(thread, now);
    else
        life_settle(thread, now, thread->woken <= thread->since);
    life_note_name(thread, task);
    life_end(thread, THREAD_GOES_ON, now);
    control.passed++;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_end, struct task_struct *task)
{
    struct thread *thread = bpf_task_storage_get(&threads, task, NULL, 0);
    if (!thread)
        return 0;
    if (control.end_time) {
        close_life(thread, task);
    } else if (thread->phase != PHASE_IGNORED) {
        uint64_t now = bpf_ktime_get_ns();
        life_leave_cpu(thread, now);
        life_note_name(thread, task);
        thread->life.status = task->exit_code;
        life_end(thread, THREAD_EXITED, now);
    }
    __sync_fetch_and_add(&control.live_threads, -1);
    return 0;
}

/* Its stack is not ours to read, so the tracer does that, if it is quick enough. */
INLINE void describe_first_wait(struct scratch *scratch, struct thread *thread,
                                struct task_struct *task)
{
    const struct pt_regs *registers = user_registers(task);
    struct trace_key key = {stack_obstacle(thread, task, registers), .image = thread->life.image};
    if (!key.stack) {
        raw_stack_begin(scratch, thread, task);
        barrier();
        stack_begin(scratch, thread, registers);
    }
    wait_describe(scratch, thread, task, registers, task->__state, &key);
    barrier();
    if (task->on_cpu || *(volatile enum thread_phase *)&thread->phase != PHASE_UNSEEN)
        return;
    if (!key.stack) {
        scratch->raw.is_asleep = true;
        scratch->raw.lacks_regions = false;
        raw_stack_send(scratch, true);
        key.stack = scratch->raw.walked.stack;
    }
    thread->first_wait = key;
}

INLINE void adopt(struct task_struct *task)
{
    struct thread *thread = thread_of(task);
    int32_t pid = process_id(task);
    uint32_t *image = bpf_map_lookup_elem(&chosen, &pid);
    if (!image || !task->mm || task->flags & PF_EXITING ||
        (thread && (thread->phase != PHASE_UNSEEN || thread->first_wait.stack != STACK_UNREAD)))
        return;
    bool is_new = !thread;
    thread = bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread)
        return;
    if (is_new) {
        life_begin(thread, task, *image & ~REGIONS_SENT, bpf_ktime_get_ns());
        life_note_name(thread, task);
        thread->first_wait = (struct trace_key){STACK_UNREAD, .image = thread->life.image,
                                                .call = CALL_UNKNOWN, .kind = STATE_PARTIAL};
        thread->sent_code_pages = task->mm->exec_vm;
        __sync_fetch_and_add(&control.live_threads, 1);
        control.passed++;
    }
    struct scratch *scratch = scratch_for(FOR_ITERATOR, thread);
    if (!scratch)
        return;
    if (!(*image & REGIONS_SENT)) {
        regions_send(scratch, *image);
        *image |= REGIONS_SENT;
    }
    if (control.awaits_exec)
        return;
    if (is_new)
        thread->phase = PHASE_UNSEEN;
    describe_first_wait(scratch, thread, task);
}

/* It meets every task of the tracer's PID namespace, in the tracer's own thread. */
SEC("iter/task")
int on_task(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    if (!task)
        return 0;
    if (!control.start_time) {
        struct task_struct *tracer = bpf_get_current_task_btf();
        control.start_time = bpf_ktime_get_ns();
        control.namespace_level = BPF_CORE_READ(tracer, thread_pid, level);
        control.root_dentry = (uint64_t)BPF_CORE_READ(tracer, fs, root.dentry);
        control.root_mount = (uint64_t)BPF_CORE_READ(tracer, fs, root.mnt);
    }
    if (control.pass == PASS_ADOPT) {
        adopt(task);
        return 0;
    }
    struct thread *thread = bpf_task_storage_get(&threads, task, NULL, 0);
    struct scratch *scratch = thread ? scratch_for(FOR_ITERATOR, thread) : NULL;
    if (!scratch || thread->phase == PHASE_IGNORED)
        return 0;
    if (control.pass == PASS_CLOSE && control.passed < CLOSED_PER_PASS)
        close_life(thread, task);
    if (control.pass == PASS_REGIONS && !control.passed &&
        thread->life.image == control.wanted_image && (uint64_t)task->mm == thread->mm) {
        regions_send(scratch, control.wanted_image);
        control.passed++;
    }
    return 0;
}
