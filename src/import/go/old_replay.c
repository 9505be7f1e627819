#include "import/go/old_replay.h"

static const char *const REASONS[OLD_TYPE_LIMIT] = {
    [OLD_STOP] = "forever",
    [OLD_SLEEP] = "sleep",
    [OLD_BLOCK_SEND] = "chan send",
    [OLD_BLOCK_RECEIVE] = "chan receive",
    [OLD_BLOCK_SELECT] = "select",
    [OLD_BLOCK_SYNC] = "sync",
    [OLD_BLOCK_CONDITION] = "sync.(*Cond).Wait",
    [OLD_BLOCK_NETWORK] = "network",
    [OLD_BLOCK_COLLECTOR] = "GC mark assist wait for work",
};

#define SECOND UINT64_C(1000000000)
#define FRACTION_BITS 32

#define SEQUENCED_TYPES                                                                            \
    (OLD_BIT(OLD_START) | OLD_BIT(OLD_START_LABELLED) | OLD_BIT(OLD_WAKE) |                        \
     OLD_BIT(OLD_SYSCALL_EXIT))
#define START_TYPES (OLD_BIT(OLD_START) | OLD_BIT(OLD_START_LOCAL) | OLD_BIT(OLD_START_LABELLED))
#define WAKE_TYPES (OLD_BIT(OLD_WAKE) | OLD_BIT(OLD_WAKE_LOCAL))
#define BLOCK_TYPES                                                                                \
    ((OLD_BIT(OLD_BLOCK_NETWORK + 1) - OLD_BIT(OLD_BLOCK_SEND)) | OLD_BIT(OLD_STOP) |              \
     OLD_BIT(OLD_SLEEP) | OLD_BIT(OLD_BLOCK) | OLD_BIT(OLD_BLOCK_COLLECTOR))
#define USER_TYPES (OLD_BIT(OLD_TASK_BEGIN) | OLD_BIT(OLD_TASK_END) | OLD_BIT(OLD_REGION))

void old_replay_init(struct old_replay *replay, struct old_tables *tables,
                     const struct old_index *index, uint64_t frequency)
{
    *replay = (struct old_replay){
        .accounting = tables->accounting,
        .tables = tables,
        .first_ticks = index->first_ticks,
        .tick_length = (SECOND << FRACTION_BITS) / frequency,
        .most_ticks = GO_LATEST_TIME / 2 / (SECOND / frequency + 1),
        /* A CPU sample must find its goroutine alive. */
        .shared_types = SEQUENCED_TYPES | USER_TYPES | (index->samples->len ? OLD_BIT(OLD_END) : 0),
        .existing = g_array_new(FALSE, FALSE, sizeof(struct go_creation))};
    for (size_t type = 0; type < OLD_TYPE_LIMIT; type++)
        if (REASONS[type])
            replay->reasons[type] = go_reason(replay->accounting, REASONS[type]);
    go_begin(replay->accounting, 0);
}

void old_replay_clear(struct old_replay *replay)
{
    g_clear_pointer(&replay->existing, g_array_unref);
}

/* Ticks from before the trace, or absurdly long after, give its start. */
static inline int64_t time_of(const struct old_replay *replay, uint64_t ticks)
{
    uint64_t elapsed = ticks - replay->first_ticks;
    if (G_UNLIKELY(elapsed > replay->most_ticks))
        return 0;
    return (int64_t)((unsigned __int128)elapsed * replay->tick_length >> FRACTION_BITS);
}

/* A tick is some 20 ns. As in Go's own reader, a state that lasts less than one still counts. */
static inline int64_t time_for(const struct old_replay *replay, const struct goroutine *goroutine,
                               uint64_t ticks)
{
    int64_t time = time_of(replay, ticks);
    return MAX(time, goroutine->since + 1);
}

static inline void change(struct old_replay *replay, struct goroutine *goroutine, uint64_t ticks,
                          enum go_state state, uint32_t reason, uint64_t stack)
{
    if (goroutine && goroutine->state != GO_GONE)
        go_change(replay->accounting, time_for(replay, goroutine, ticks), goroutine, state, reason,
                  old_tables_stack(replay->tables, stack));
}

static inline void leave(struct old_replay *replay, struct old_processor *processor,
                         enum go_state state, uint64_t stack)
{
    const struct old_event *event = &processor->stream.event;
    change(replay, processor->running, event->ticks, state, replay->reasons[event->type], stack);
    processor->running = NULL;
}

/* A call that kept its processor has no recorded end, and counts for 1 ns. */
static void settle_syscall(struct old_replay *replay, struct old_processor *processor, bool blocked)
{
    uint64_t ticks = processor->syscall_ticks;
    change(replay, processor->running, ticks, GO_SYSCALL, 0, processor->syscall_stack);
    if (blocked)
        processor->running = NULL;
    change(replay, processor->running, ticks, GO_RUNNING, 0, 0);
    processor->has_syscall = false;
}

/* Goroutines for which no state was given are runnable, but for the one that began the trace. */
static void end_opening(struct old_replay *replay, uint64_t running)
{
    for (size_t i = 0; replay->existing && i < replay->existing->len; i++) {
        struct go_creation found = g_array_index(replay->existing, struct go_creation, i);
        struct goroutine *goroutine =
            go_status(replay->accounting, 0, found.id,
                      found.id == running ? GO_RUNNING : found.state, GO_NO_STACK);
        go_name(replay->accounting, goroutine, found.entry_stack);
        goroutine->sequence = found.state == GO_RUNNABLE ? 0 : 1;
    }
    old_replay_clear(replay);
}

static void create(struct old_replay *replay, struct old_processor *processor)
{
    const struct old_event *event = &processor->stream.event;
    struct go_creation creation = {
        .id = event->arguments[0],
        .state = GO_RUNNABLE,
        .entry_stack = old_tables_entry(replay->tables, event->arguments[1]),
        .creator_stack = old_tables_stack(replay->tables, event->arguments[2]),
        .creator = processor->running};
    if (replay->existing)
        g_array_append_val(replay->existing, creation);
    else
        go_create(replay->accounting, time_of(replay, event->ticks), creation);
}

/* This comes right after the creation: in the opening, or for a thread that calls in from C. */
static void state_at_creation(struct old_replay *replay, const struct old_event *event,
                              enum go_state state)
{
    GArray *existing = replay->existing;
    if (!existing)
        go_status(replay->accounting, time_of(replay, event->ticks), event->arguments[0], state,
                  GO_NO_STACK)
            ->sequence = 1;
    else if (existing->len)
        g_array_index(existing, struct go_creation, existing->len - 1).state = state;
}

static bool has_sequence(const struct old_replay *replay, const struct old_event *event)
{
    return SEQUENCED_TYPES & OLD_BIT(event->type) && replay->tables->version != OLD_FIRST_VERSION;
}

/* The state that a start, a waking or an exit takes its goroutine out of. */
static inline enum go_state state_before(enum old_type type)
{
    if (type == OLD_WAKE || type == OLD_WAKE_LOCAL)
        return GO_WAITING;
    return type == OLD_SYSCALL_EXIT || type == OLD_SYSCALL_EXIT_LOCAL ? GO_SYSCALL : GO_RUNNABLE;
}

/* Those three kinds of event are numbered from 1 for each goroutine. */
static inline bool fits(const struct old_replay *replay, const struct old_event *event,
                        const struct goroutine *goroutine)
{
    return goroutine && goroutine->state == state_before(event->type) &&
           (!has_sequence(replay, event) || event->arguments[1] <= goroutine->sequence + 1);
}

bool old_replay_is_ready(const struct old_replay *replay, const struct old_processor *processor)
{
    const struct old_event *event = &processor->stream.event;
    return fits(replay, event, go_find(replay->accounting, event->arguments[0]));
}

/* Events were lost. Even a goroutine that is in the right state has run since it entered it. */
static struct goroutine *recover(struct old_replay *replay, const struct old_event *event,
                                 const struct goroutine *known)
{
    int64_t time = time_of(replay, event->ticks);
    uint64_t id = event->arguments[0];
    if (known)
        go_status(replay->accounting, time, id, GO_RUNNING, GO_NO_STACK);
    return go_status(replay->accounting, time, id, state_before(event->type), GO_NO_STACK);
}

static inline struct goroutine *find(struct old_replay *replay, uint64_t id)
{
    struct goroutine **recent = &replay->recent[id % G_N_ELEMENTS(replay->recent)];
    if (G_UNLIKELY(!*recent || (*recent)->id != id || (*recent)->state == GO_GONE))
        *recent = go_find(replay->accounting, id);
    return *recent;
}

/* The goroutine that such an event is about, or NULL if the event has to wait. */
G_ALWAYS_INLINE static inline struct goroutine *claim(struct old_replay *replay,
                                                      const struct old_event *event, bool forces)
{
    struct goroutine *goroutine = find(replay, event->arguments[0]);
    if (G_UNLIKELY(!fits(replay, event, goroutine))) {
        if (SEQUENCED_TYPES & OLD_BIT(event->type) && !forces)
            return NULL;
        goroutine = recover(replay, event, goroutine);
    }
    goroutine->sequence =
        has_sequence(replay, event) ? event->arguments[1] : goroutine->sequence + 1;
    return goroutine;
}

static inline bool start(struct old_replay *replay, struct old_processor *processor, bool forces)
{
    const struct old_event *event = &processor->stream.event;
    if (G_UNLIKELY(replay->existing)) {
        end_opening(replay, event->arguments[0]);
        processor->running = go_find(replay->accounting, event->arguments[0]);
        if (processor->running) {
            processor->running->sequence++;
            return true;
        }
    }
    processor->running = claim(replay, event, forces);
    change(replay, processor->running, event->ticks, GO_RUNNING, 0, 0);
    return processor->running;
}

static inline bool wake(struct old_replay *replay, const struct old_event *event, bool forces)
{
    struct goroutine *goroutine = claim(replay, event, forces);
    if (goroutine)
        go_wake(
            replay->accounting, time_for(replay, goroutine, event->ticks), goroutine,
            old_tables_stack(replay->tables, event->arguments[1 + has_sequence(replay, event)]));
    return goroutine;
}

/* The event is written once the goroutine has a processor again, which can be much later. */
static bool exit_syscall(struct old_replay *replay, const struct old_event *event, bool forces)
{
    struct goroutine *goroutine = claim(replay, event, forces);
    uint64_t real_ticks = event->arguments[event->type == OLD_SYSCALL_EXIT ? 2 : 1];
    change(replay, goroutine, real_ticks ?: event->ticks, GO_RUNNABLE, 0, 0);
    return goroutine;
}

static void annotate(struct old_replay *replay, struct old_processor *processor)
{
    const struct old_event *event = &processor->stream.event;
    const uint64_t *arguments = event->arguments;
    int64_t time = time_of(replay, event->ticks);
    if (event->type == OLD_TASK_END) {
        go_task_end(replay->accounting, time, arguments[0]);
        return;
    }
    const char *name = old_tables_string(replay->tables, arguments[2]);
    if (event->type == OLD_REGION)
        go_region(replay->accounting, time, processor->running, arguments[0], name, !arguments[1]);
    else
        go_task_begin(replay->accounting, time, processor->running, arguments[0], arguments[1],
                      name);
}

static bool replay_rare_event(struct old_replay *replay, struct old_processor *processor,
                              bool forces)
{
    const struct old_event *event = &processor->stream.event;
    switch (event->type) {
    case OLD_SYSCALL_EXIT:
    case OLD_SYSCALL_EXIT_LOCAL:
        return exit_syscall(replay, event, forces);
    case OLD_YIELD:
    case OLD_PREEMPT:
        leave(replay, processor, GO_RUNNABLE, event->arguments[0]);
        break;
    case OLD_END:
        leave(replay, processor, GO_GONE, 0);
        break;
    case OLD_SYSCALL_BLOCK:
        leave(replay, processor, GO_SYSCALL, 0);
        break;
    case OLD_CREATE:
        create(replay, processor);
        break;
    case OLD_WAS_WAITING:
    case OLD_WAS_IN_SYSCALL:
        state_at_creation(replay, event, event->type == OLD_WAS_WAITING ? GO_WAITING : GO_SYSCALL);
        break;
    case OLD_PROCESSOR_COUNT:
        end_opening(replay, 0);
        break;
    case OLD_TASK_BEGIN ... OLD_REGION:
        annotate(replay, processor);
        break;
    default:
        break;
    }
    return true;
}

/* False if the event is not ready. These tests are predicted better than a switch's one jump. */
static inline bool replay_event(struct old_replay *replay, struct old_processor *processor,
                                bool forces)
{
    const struct old_event *event = &processor->stream.event;
    if (START_TYPES & OLD_BIT(event->type))
        return start(replay, processor, forces);
    if (WAKE_TYPES & OLD_BIT(event->type))
        return wake(replay, event, forces);
    if (BLOCK_TYPES & OLD_BIT(event->type)) {
        leave(replay, processor, GO_WAITING, event->arguments[0]);
    } else if (event->type == OLD_SYSCALL) {
        processor->has_syscall = true;
        processor->syscall_ticks = event->ticks;
        processor->syscall_stack = event->arguments[0];
    } else {
        return replay_rare_event(replay, processor, forces);
    }
    return true;
}

enum old_halt old_replay_run(struct old_replay *replay, struct old_processor *processor,
                             uint64_t limit, bool forces)
{
    const struct old_event *event = &processor->stream.event;
    for (;; forces = false) {
        if (!replay_event(replay, processor, forces))
            return OLD_HALT_UNREADY;
        bool has_next = old_stream_next(&processor->stream);
        if (processor->has_syscall)
            settle_syscall(replay, processor, has_next && event->type == OLD_SYSCALL_BLOCK);
        if (!has_next) {
            go_reach(replay->accounting, time_of(replay, event->ticks));
            return OLD_HALT_END;
        }
        if (replay->shared_types & OLD_BIT(event->type) && event->order > limit)
            return OLD_HALT_LATER;
    }
}

void old_replay_sample(struct old_replay *replay, const struct old_sample *sample)
{
    go_cpu_sample(replay->accounting, time_of(replay, sample->ticks),
                  go_find(replay->accounting, sample->goroutine),
                  old_tables_stack(replay->tables, sample->stack));
}
