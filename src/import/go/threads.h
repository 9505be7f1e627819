/* The threads of a trace from Go 1.22 on: what their events mean, and when each may happen. */
#pragma once

#include "import/go/events.h"
#include "import/go/id_map.h"

struct thread {
    struct events events;
    struct goroutine *goroutine; /* the one that it runs, or NULL */
    struct processor *processor; /* the same */
};

struct threads {
    struct tables *tables;
    struct go_accounting *accounting;
    struct id_map by_id, processors;
    uint64_t generation; /* counts from 1, whatever the file's numbers are */
    int64_t clock;       /* when the last event took effect */
};

/* As in Go's reader, an event that is not later than those before it moves to 1 ns after them. */
static inline int64_t threads_take_time(struct threads *threads, const struct thread *thread)
{
    threads->clock = MAX(thread->events.next->time, threads->clock + 1);
    return threads->clock;
}

void threads_clear(struct threads *threads);
/* Adds the thread if it is new. */
struct thread *threads_get(struct threads *threads, uint64_t id);

/*
 * Hands the thread's event to the accounting. Returns false, and does nothing, if another thread's
 * event has to come first: clocks differ slightly, and sequence numbers give the true order.
 */
bool threads_apply(struct threads *threads, struct thread *thread);
/* For an event whose forerunners are lost. It assumes what they did, and applies the event. */
void threads_force(struct threads *threads, struct thread *thread);
