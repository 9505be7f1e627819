#include "import/go/processors.h"

static struct processor *named_processor(struct threads *threads, const struct thread *thread)
{
    return id_map_obtain(&threads->processors, thread->events.next->arguments[0],
                         sizeof(struct processor));
}

static bool take_turn(struct threads *threads, const struct thread *thread,
                      struct processor *processor, bool is_ready)
{
    is_ready &= processor->generation == threads->generation &&
                processor->sequence + 1 == thread->events.next->arguments[1];
    if (!is_ready && !threads->tables->generation->is_damaged)
        return false;
    processor->sequence = thread->events.next->arguments[1];
    threads_take_time(threads, thread);
    return true;
}

static bool start(struct threads *threads, struct thread *thread)
{
    struct processor *processor = named_processor(threads, thread);
    if (!take_turn(threads, thread, processor,
                   processor->state == PROCESSOR_IDLE && !thread->processor))
        return false;
    processor->state = PROCESSOR_RUNNING;
    thread->processor = processor;
    return true;
}

static bool steal(struct threads *threads, struct thread *thread)
{
    struct processor *processor = named_processor(threads, thread);
    if (!take_turn(threads, thread, processor, processor->state >= PROCESSOR_IN_SYSCALL))
        return false;
    struct thread *victim = id_map_get(&threads->by_id, thread->events.next->arguments[2]).pointer;
    if (victim && victim->processor == processor)
        victim->processor = NULL;
    processor->state = PROCESSOR_IDLE;
    return true;
}

static void state_status(struct threads *threads, struct thread *thread)
{
    struct processor *processor = named_processor(threads, thread);
    uint64_t state = thread->events.next->arguments[1];
    if (state != PROCESSOR_ABANDONED || processor->state != PROCESSOR_IN_SYSCALL)
        processor->state = state;
    processor->generation = threads->generation;
    processor->sequence = 0;
    if (state == PROCESSOR_RUNNING || state == PROCESSOR_IN_SYSCALL)
        thread->processor = processor;
}

bool processors_apply(struct threads *threads, struct thread *thread)
{
    if (thread->events.next->type == WIRE_PROCESSOR_START)
        return start(threads, thread);
    if (thread->events.next->type == WIRE_PROCESSOR_STEAL)
        return steal(threads, thread);
    threads_take_time(threads, thread);
    if (thread->events.next->type == WIRE_PROCESSOR_STATUS) {
        state_status(threads, thread);
    } else {
        processor_set(thread, PROCESSOR_IDLE);
        thread->processor = NULL;
    }
    return true;
}
