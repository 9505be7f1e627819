/* The exact source: a thread that serves the BPF programs of target/waits/. */
#include <bpf/libbpf.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/process_choice.h"
#include "waits/memory.h"
#include "waits/tracer_state.h"

#define TICK_MILLISECONDS 10
#define MOST_ADOPTION_PASSES 8
/*
 * Timing a call adds up to a microsecond to it, so this rate costs at most 1 %. A command may make
 * a burst beyond it. A process that is running already may be serving, and gets less.
 */
#define CALLS_PER_SECOND 10000
#define BURST_OF_COMMAND 120000
#define BURST_OF_PROCESS 5000

struct tracer {
    struct trace trace;
    struct ring_buffer *ring;
    GThread *thread;
    int stop_fd;
    /* While regions are on their way, the events that may need them wait here, as GBytes. */
    GQueue held;
    int64_t bytes_to_hold; /* the regions come within these */
    uint64_t calls_seen;
    int64_t calls_owed, calls_checked;
    int64_t calls_timed_until; /* 0 while they still are */
};

static void take_event(struct trace *trace, const void *event, size_t size)
{
    switch (*(const uint32_t *)event) {
    case EVENT_IMAGE:
        return trace_add_image(trace, event, size);
    case EVENT_FILE:
        return trace_add_file(trace, event);
    case EVENT_REGIONS:
        return trace_add_regions(trace, event, size);
    case EVENT_STACK:
        return trace_add_stack(trace, event, size);
    case EVENT_PIECE:
        return trace_add_piece(trace, event);
    case EVENT_RAW_STACK:
        return trace_add_raw_stack(trace, event, size);
    case EVENT_OBJECT:
        return trace_add_object(trace, event);
    case EVENT_TOTAL:
        return trace_add_total(trace, &((const struct total_event *)event)->total);
    case EVENT_THREAD:
        return trace_add_thread(trace, event);
    }
}

static void release_held(struct tracer *tracer)
{
    tracer->bytes_to_hold = 0;
    for (GBytes *event; (event = g_queue_pop_head(&tracer->held)); g_bytes_unref(event))
        take_event(&tracer->trace, g_bytes_get_data(event, NULL), g_bytes_get_size(event));
}

static int on_event(void *context, void *event, size_t size)
{
    struct tracer *tracer = context;
    struct trace *trace = &tracer->trace;
    enum trace_event type = *(const uint32_t *)event;
    if (type == EVENT_RAW_STACK && trace_needs_regions(trace, event)) {
        trace->programs->control->wanted_image = ((const struct raw_stack_event *)event)->image;
        programs_pass(trace->programs, PASS_REGIONS);
        tracer->bytes_to_hold = TRACE_RING_SIZE;
    }
    if (tracer->bytes_to_hold && (type == EVENT_RAW_STACK || type >= EVENT_TOTAL))
        g_queue_push_tail(&tracer->held, g_bytes_new(event, size));
    else
        take_event(trace, event, size);
    /* The ring may never run empty, since stacks keep coming until the held ones give their rules.
     */
    if (tracer->bytes_to_hold && (tracer->bytes_to_hold -= (int64_t)size) <= 0)
        release_held(tracer);
    return 0;
}

static void take_events(struct tracer *tracer)
{
    ring_buffer__consume(tracer->ring);
    release_held(tracer);
}

static void check_cost_of_calls(struct tracer *tracer)
{
    struct trace *trace = &tracer->trace;
    if (trace->task.all_calls || tracer->calls_timed_until)
        return;
    int64_t now = clock_now() - trace->task.origin;
    uint64_t calls = trace->programs->control->timed_calls;
    int64_t paid = (now - tracer->calls_checked) / (SECOND / CALLS_PER_SECOND);
    tracer->calls_owed = MAX(tracer->calls_owed + (int64_t)(calls - tracer->calls_seen) - paid, 0);
    tracer->calls_seen = calls;
    tracer->calls_checked = now - now % (SECOND / CALLS_PER_SECOND);
    if (tracer->calls_owed > (trace->task.awaits_exec ? BURST_OF_COMMAND : BURST_OF_PROCESS)) {
        tracer->calls_timed_until = now;
        programs_leave_calls(trace->programs);
    }
}

static void *serve(void *context)
{
    struct tracer *tracer = context;
    /* Until a missing rule is there, each wait sends its whole stack. */
    setpriority(PRIO_PROCESS, gettid(), -15);
    struct pollfd sources[] = {{tracer->stop_fd, POLLIN, 0},
                               {tracer->trace.programs->ring_fd, POLLIN, 0}};
    while (!sources[0].revents) {
        take_events(tracer);
        check_cost_of_calls(tracer);
        trace_update_names(&tracer->trace);
        poll(sources, G_N_ELEMENTS(sources), TICK_MILLISECONDS);
    }
    return NULL;
}

static void traced_image_free(void *item)
{
    g_array_unref(((struct traced_image *)item)->regions);
    g_clear_pointer(&((struct traced_image *)item)->names, perf_map_free);
    g_free(item);
}

static void tracer_free(void *source)
{
    struct tracer *tracer = source;
    struct trace *trace = &tracer->trace;
    GHashTable *tables[] = {trace->images,  trace->paths,  trace->stacks,
                            trace->objects, trace->pieces, trace->pools};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(trace->named);
    ring_buffer__free(tracer->ring);
    programs_free(trace->programs);
    close(tracer->stop_fd);
    g_free(tracer);
}

static void *tracer_open(GError **error)
{
    struct programs *programs = programs_new(error);
    if (!programs)
        return NULL;
    struct tracer *tracer = g_new(struct tracer, 1);
    *tracer = (struct tracer){
        .trace = {.programs = programs,
                  .images = g_hash_table_new_full(NULL, NULL, NULL, traced_image_free),
                  .paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                  .pools = g_hash_table_new(g_str_hash, g_str_equal),
                  .named = g_ptr_array_new(),
                  .stacks = g_hash_table_new(NULL, NULL),
                  .objects = g_hash_table_new(NULL, NULL),
                  .pieces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)},
        .ring = ring_buffer__new(programs->ring_fd, on_event, tracer, NULL),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
    };
    if (tracer->ring && tracer->stop_fd >= 0)
        return tracer;
    fail_errno(error, "cannot map the ring of the BPF programs");
    tracer_free(tracer);
    return NULL;
}

/* A thread can start another just before it is adopted, or fall asleep just then. */
static gboolean adopt(struct trace *trace, GError **error)
{
    volatile struct trace_control *control = trace->programs->control;
    control->awaits_exec = trace->task.awaits_exec;
    int64_t elapsed = clock_now() - trace->task.origin;
    int adopted = 1;
    for (int pass = 0; adopted > 0 && pass < MOST_ADOPTION_PASSES; pass++)
        adopted = programs_pass(trace->programs, PASS_ADOPT);
    trace->kernel_origin = (int64_t)control->start_time - elapsed;
    if (adopted < 0)
        return fail_errno(error, "BPF cannot list threads");
    /* Every process has code, so finding none means that the kernel keeps it in another way. */
    return control->last_file >= CODE_FIRST_FILE ||
           fail(error, ERROR_FAILED, "BPF finds no mappings of the process in this kernel");
}

static void describe_chosen(struct trace *trace, int pid, uint32_t number)
{
    int process_fd = process_open_memory(machine_here(), pid, NULL);
    struct image *image = trace_recorded(trace, trace_image(trace, number));
    image_clear(image);
    *image = process_describe(pid, process_fd);
    trace_expect_names(trace, trace_image(trace, number));
    if (live_memory_is_refused(pid))
        recording_add_note(trace->task.recording, NOTE_HINT, NO_IMAGE,
                           "the target's memory may not be read, so waits that began before the "
                           "recording have no stack, and mutexes no holder; that needs root or "
                           "CAP_SYS_PTRACE");
    if (process_fd >= 0)
        close(process_fd);
}

static gboolean tracer_start(void *source, const struct wait_task *task, GError **error)
{
    struct tracer *tracer = source;
    struct trace *trace = &tracer->trace;
    trace->task = *task;
    for (uint32_t i = 0; i < task->pids->len; i++)
        if (!programs_choose(trace->programs, g_array_index(task->pids, int, i), i + 1, error))
            return FALSE;
    if (!adopt(trace, error))
        return FALSE;
    for (uint32_t i = 0; !task->awaits_exec && i < task->pids->len; i++)
        describe_chosen(trace, g_array_index(task->pids, int, i), i + 1);
    tracer->thread = g_thread_new("tracer", serve, tracer);
    return TRUE;
}

static bool tracer_is_over(void *source)
{
    return ((struct tracer *)source)->trace.programs->control->live_threads <= 0;
}

static void add_losses(struct trace *trace)
{
    volatile struct trace_control *control = trace->programs->control;
    bool has_lost = control->lost_events;
    for (unsigned kind = 0; kind < TOTAL_KIND_COUNT; kind++) {
        struct trace_total lost = {{STACK_LOST, STACK_LOST, .call = CALL_NONE, .kind = kind},
                                   control->lost[kind]};
        has_lost |= lost.amount.count;
        if (lost.amount.count)
            trace_add_total(trace, &lost);
    }
    if (has_lost)
        recording_add_note(trace->task.recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "events came faster than they could be read: threads may be missing, "
                           "and some waits are under [stack lost]");
}

static void tracer_stop(void *source)
{
    struct tracer *tracer = source;
    struct trace *trace = &tracer->trace;
    trace->programs->control->end_time = trace->kernel_origin + clock_now() - trace->task.origin;
    eventfd_write(tracer->stop_fd, 1);
    g_thread_join(tracer->thread);
    do
        take_events(tracer);
    while (programs_pass(trace->programs, PASS_CLOSE) > 0);
    programs_detach(trace->programs);
    take_events(tracer);

    g_autoptr(GArray) totals = programs_read_totals(trace->programs);
    for (size_t i = 0; i < totals->len; i++)
        trace_add_total(trace, &g_array_index(totals, struct trace_total, i));
    add_losses(trace);
    if (!tracer->calls_timed_until)
        return;
    wait_ledger_set_unknown(trace->task.ledger, "syscall", "count");
    recording_add_profile_note(trace->task.recording, NOTE_ESTIMATED, "syscall",
                               "the program makes so many system calls that after %.1f s their "
                               "running time was sampled; --all-calls times each one",
                               (double)tracer->calls_timed_until / SECOND);
}

const struct wait_source_type wait_tracer = {tracer_open, tracer_start, tracer_is_over, tracer_stop,
                                             tracer_free};
