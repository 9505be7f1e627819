#include "import/go/threads.h"

#include "import/go/processors.h"

void threads_clear(struct threads *threads)
{
    id_map_clear_owned(&threads->by_id);
    id_map_clear_owned(&threads->processors);
}

struct thread *threads_get(struct threads *threads, uint64_t id)
{
    return id_map_obtain(&threads->by_id, id, sizeof(struct thread));
}

/* Every generation states a goroutine's status before its first event. */
static inline bool is_in(const struct threads *threads, const struct goroutine *goroutine,
                         enum go_state state)
{
    return goroutine && goroutine->state == state && goroutine->generation == threads->generation;
}

static inline bool leave_state(struct threads *threads, struct thread *thread, enum go_state from,
                               enum go_state to, uint32_t reason, uint64_t stack)
{
    struct goroutine *goroutine = thread->goroutine;
    if (!is_in(threads, goroutine, from))
        return false;
    go_change(threads->accounting, threads_take_time(threads, thread), goroutine, to, reason,
              tables_stack(threads->tables, stack));
    if (to != GO_RUNNING && to != GO_SYSCALL)
        thread->goroutine = NULL;
    return true;
}

static inline bool enter_syscall(struct threads *threads, struct thread *thread)
{
    if (!leave_state(threads, thread, GO_RUNNING, GO_SYSCALL, 0, thread->events.next->arguments[1]))
        return false;
    processor_set(thread, PROCESSOR_IN_SYSCALL);
    if (thread->processor)
        thread->processor->sequence = thread->events.next->arguments[0];
    return true;
}

static inline bool leave_syscall(struct threads *threads, struct thread *thread, enum go_state to,
                                 enum processor_state processor_state)
{
    if (!leave_state(threads, thread, GO_SYSCALL, to, 0, 0))
        return false;
    processor_set(thread, processor_state);
    if (processor_state == PROCESSOR_ABANDONED)
        thread->processor = NULL;
    return true;
}

/* The goroutine that the event names, if it is the event's turn, which is then used up. */
static inline struct goroutine *take_turn(struct threads *threads, const struct thread *thread,
                                          enum go_state state)
{
    struct goroutine *goroutine = go_find(threads->accounting, thread->events.next->arguments[0]);
    if (!is_in(threads, goroutine, state) ||
        goroutine->sequence + 1 != thread->events.next->arguments[1])
        return NULL;
    goroutine->sequence++;
    return goroutine;
}

static inline bool run(struct threads *threads, struct thread *thread, struct goroutine *goroutine)
{
    if (!goroutine)
        return false;
    go_change(threads->accounting, threads_take_time(threads, thread), goroutine, GO_RUNNING, 0,
              GO_NO_STACK);
    thread->goroutine = goroutine;
    return true;
}

static inline struct goroutine *wake(struct threads *threads, struct thread *thread, uint64_t stack)
{
    struct goroutine *goroutine = take_turn(threads, thread, GO_WAITING);
    if (goroutine)
        go_wake(threads->accounting, threads_take_time(threads, thread), goroutine,
                tables_stack(threads->tables, stack));
    return goroutine;
}

static bool switch_coroutines(struct threads *threads, struct thread *thread, enum go_state left_in)
{
    struct goroutine *next = wake(threads, thread, 0);
    if (next)
        leave_state(threads, thread, GO_RUNNING, left_in, 0, 0);
    return run(threads, thread, next);
}

/* The goroutines of calls from C reuse their ids, so the last holder has to end first. */
static bool create(struct threads *threads, struct thread *thread, enum go_state state)
{
    struct go_creation creation = {thread->events.next->arguments[0], state,
                                   .creator = thread->goroutine};
    if (state == GO_SYSCALL && go_find(threads->accounting, creation.id))
        return false;
    if (state != GO_SYSCALL) {
        creation.entry_stack = tables_stack(threads->tables, thread->events.next->arguments[1]);
        creation.creator_stack = tables_stack(threads->tables, thread->events.next->arguments[2]);
    }
    struct goroutine *goroutine =
        go_create(threads->accounting, threads_take_time(threads, thread), creation);
    goroutine->generation = threads->generation;
    if (state == GO_SYSCALL)
        thread->goroutine = goroutine;
    return true;
}

/* A goroutine that turns up from nowhere counts from now, and not from the trace's start. */
static struct goroutine *assume(struct threads *threads, const struct thread *thread, uint64_t id,
                                enum go_state state)
{
    if (!go_find(threads->accounting, id))
        go_create(threads->accounting, thread->events.next->time,
                  (struct go_creation){.id = id, .state = state});
    struct goroutine *goroutine =
        go_status(threads->accounting, thread->events.next->time, id, state, GO_NO_STACK);
    go_lose_track(goroutine);
    goroutine->generation = threads->generation;
    return goroutine;
}

static void begin_generation_of(struct threads *threads, struct thread *thread,
                                struct goroutine *goroutine)
{
    goroutine->generation = threads->generation;
    goroutine->sequence = 0;
    if (goroutine->state == GO_RUNNING)
        thread->goroutine = goroutine;
    else if (goroutine->state == GO_SYSCALL)
        threads_get(threads, thread->events.next->arguments[1])->goroutine = goroutine;
}

static bool is_state(uint64_t number)
{
    return number >= GO_RUNNABLE && number <= GO_WAITING;
}

static bool state_status(struct threads *threads, struct thread *thread, uint64_t stack)
{
    uint64_t id = thread->events.next->arguments[0], state = thread->events.next->arguments[2];
    const struct goroutine *known = go_find(threads->accounting, id);
    if (!is_state(state) || (known ? known->state != state : threads->generation > 1))
        return false;
    begin_generation_of(threads, thread,
                        go_status(threads->accounting, threads_take_time(threads, thread), id,
                                  (enum go_state)state, tables_stack(threads->tables, stack)));
    return true;
}

static bool annotate(struct threads *threads, struct thread *thread)
{
    const uint64_t *arguments = thread->events.next->arguments;
    int64_t time = threads_take_time(threads, thread);
    if (thread->events.next->type == WIRE_TASK_BEGIN)
        go_task_begin(threads->accounting, time, thread->goroutine, arguments[0], arguments[1],
                      tables_string(threads->tables, arguments[2]));
    else if (thread->events.next->type == WIRE_TASK_END)
        go_task_end(threads->accounting, time, arguments[0]);
    else
        go_region(threads->accounting, time, thread->goroutine, arguments[0],
                  tables_string(threads->tables, arguments[1]),
                  thread->events.next->type == WIRE_REGION_BEGIN);
    return true;
}

bool threads_apply(struct threads *threads, struct thread *thread)
{
    const uint64_t *arguments = thread->events.next->arguments;
    switch (thread->events.next->type) {
    case WIRE_START:
        return run(threads, thread, take_turn(threads, thread, GO_RUNNABLE));
    case WIRE_UNBLOCK:
        return wake(threads, thread, arguments[2]) != NULL;
    case WIRE_BLOCK:
        return leave_state(threads, thread, GO_RUNNING, GO_WAITING,
                           tables_reason(threads->tables, arguments[0]), arguments[1]);
    case WIRE_YIELD:
        return leave_state(threads, thread, GO_RUNNING, GO_RUNNABLE, 0, arguments[1]);
    case WIRE_SYSCALL:
        return enter_syscall(threads, thread);
    case WIRE_RETURN:
        return leave_syscall(threads, thread, GO_RUNNING, PROCESSOR_RUNNING);
    case WIRE_RETURN_BLOCKED:
        return !processor_awaits_thief(threads, thread) &&
               leave_state(threads, thread, GO_SYSCALL, GO_RUNNABLE, 0, 0);
    case WIRE_END:
        return leave_state(threads, thread, GO_RUNNING, GO_GONE, 0, 0);
    case WIRE_END_IN_SYSCALL:
        return leave_syscall(threads, thread, GO_GONE, PROCESSOR_ABANDONED);
    case WIRE_CREATE:
        return create(threads, thread, GO_RUNNABLE);
    case WIRE_CREATE_BLOCKED:
        return create(threads, thread, GO_WAITING);
    case WIRE_CREATE_IN_SYSCALL:
        return create(threads, thread, GO_SYSCALL);
    case WIRE_SWITCH:
        return switch_coroutines(threads, thread, GO_WAITING);
    case WIRE_SWITCH_AND_END:
        return switch_coroutines(threads, thread, GO_GONE);
    case WIRE_STATUS:
        return state_status(threads, thread, 0);
    case WIRE_STATUS_WITH_STACK:
        return state_status(threads, thread, arguments[3]);
    case WIRE_PROCESSOR_START ... WIRE_PROCESSOR_STATUS:
        return processors_apply(threads, thread);
    default:
        return annotate(threads, thread);
    }
}

/* An event of a thread's own goroutine may be dropped: nothing tells which goroutine that is. */
void threads_force(struct threads *threads, struct thread *thread)
{
    const uint64_t *arguments = thread->events.next->arguments;
    switch (thread->events.next->type) {
    case WIRE_START:
    case WIRE_UNBLOCK:
    case WIRE_SWITCH:
    case WIRE_SWITCH_AND_END:
        assume(threads, thread, arguments[0],
               thread->events.next->type == WIRE_START ? GO_RUNNABLE : GO_WAITING)
            ->sequence = arguments[1] - 1;
        break;
    case WIRE_STATUS:
    case WIRE_STATUS_WITH_STACK:
        if (is_state(arguments[2]))
            assume(threads, thread, arguments[0], (enum go_state)arguments[2]);
        break;
    case WIRE_CREATE_IN_SYSCALL:
        thread->goroutine = assume(threads, thread, arguments[0], GO_SYSCALL);
        return;
    default:
        break;
    }
    threads_apply(threads, thread);
}
