/* Reads one generation after another, and merges the threads of each by time. */
#include "import/go/formats.h"
#include "import/go/threads.h"

enum {
    FIRST_WITH_END_MARK = 26,
    MOST_HELD = 1024,
    /* In a damaged generation, how many nanoseconds an event waits for those that it needs. */
    PATIENCE = 1000 * 1000,
};

#define LONGEST_OVERLAP (INT64_C(60) * 1000 * 1000 * 1000)

struct turn {
    int64_t time;
    struct thread *thread;
};

struct merge {
    struct generation generation;
    struct tables tables;
    struct threads threads;
    struct turn *heap; /* the threads that have events, with the earliest first */
    size_t heap_count;
    struct thread *held[MOST_HELD]; /* those whose event waits for another thread's */
    size_t held_count;
    size_t next_sample;
    int64_t latest; /* of all events in the generation, with those that do not matter */
};

static bool refill(struct merge *merge, struct thread *thread)
{
    bool has_more = events_refill(&thread->events, &merge->tables);
    merge->latest = MAX(merge->latest, thread->events.time);
    return has_more;
}

/* Moves to the thread's next event. False if this generation has no more. */
static inline bool advance(struct merge *merge, struct thread *thread)
{
    return ++thread->events.next < thread->events.end || refill(merge, thread);
}

static void push(struct merge *merge, struct thread *thread)
{
    size_t at = merge->heap_count++;
    for (; at && thread->events.next->time < merge->heap[(at - 1) / 2].time; at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = (struct turn){thread->events.next->time, thread};
}

static inline void replace_first(struct merge *merge, struct turn turn)
{
    struct turn *heap = merge->heap;
    size_t at = 0, count = merge->heap_count;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].time < heap[child].time;
        if (turn.time <= heap[child].time)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = turn;
}

static void remove_first(struct merge *merge)
{
    replace_first(merge, merge->heap[--merge->heap_count]);
}

static gint compare_batches(gconstpointer a, gconstpointer b)
{
    const struct batch *first = *(struct batch *const *)a, *second = *(struct batch *const *)b;
    if (first->thread != second->thread)
        return first->thread < second->thread ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static void start_threads(struct merge *merge)
{
    g_ptr_array_sort(merge->tables.of_threads, compare_batches);
    const struct batch **batches = (const struct batch **)merge->tables.of_threads->pdata;
    size_t count = merge->tables.of_threads->len;
    merge->heap = g_renew(struct turn, merge->heap, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && batches[end]->thread == batches[first]->thread)
            end++;
        struct thread *thread = threads_get(&merge->threads, batches[first]->thread);
        events_open(&thread->events, &merge->tables, &batches[first], end - first);
        if (refill(merge, thread))
            push(merge, thread);
    }
}

/* Returns the time of the next sample. */
static int64_t take_samples_until(struct merge *merge, int64_t time)
{
    struct go_accounting *accounting = merge->threads.accounting;
    for (; merge->next_sample < merge->tables.samples->len; merge->next_sample++) {
        struct cpu_sample sample =
            g_array_index(merge->tables.samples, struct cpu_sample, merge->next_sample);
        if (sample.time > time)
            return sample.time;
        go_cpu_sample(accounting, sample.time, go_find(accounting, sample.goroutine),
                      tables_stack(&merge->tables, sample.stack));
    }
    return INT64_MAX;
}

static void release(struct merge *merge, size_t index)
{
    struct thread *thread = merge->held[index];
    merge->held[index] = merge->held[--merge->held_count];
    if (advance(merge, thread))
        push(merge, thread);
}

static bool is_hopeless(const struct merge *merge, const struct thread *thread)
{
    return !merge->heap_count || merge->held_count == MOST_HELD ||
           (merge->generation.is_damaged &&
            merge->heap[0].time - thread->events.next->time > PATIENCE);
}

/* Lets one held event happen, if any can, or if what the earliest waits for will never come. */
static bool release_one(struct merge *merge)
{
    size_t earliest = 0;
    for (size_t i = 0; i < merge->held_count; i++) {
        if (threads_apply(&merge->threads, merge->held[i])) {
            release(merge, i);
            return true;
        }
        if (merge->held[i]->events.next->time < merge->held[earliest]->events.next->time)
            earliest = i;
    }
    struct thread *thread = merge->held[earliest];
    if (!is_hopeless(merge, thread))
        return false;
    events_blame(&thread->events, &merge->tables);
    threads_force(&merge->threads, thread);
    release(merge, earliest);
    return true;
}

static void merge_threads(struct merge *merge)
{
    int64_t sample_time = 0;
    merge->next_sample = 0;
    while (merge->heap_count || merge->held_count) {
        if (G_UNLIKELY(merge->held_count) && release_one(merge))
            continue;
        struct thread *thread = merge->heap[0].thread;
        if (G_UNLIKELY(thread->events.next->time >= sample_time))
            sample_time = take_samples_until(merge, thread->events.next->time);
        if (G_UNLIKELY(!threads_apply(&merge->threads, thread))) {
            merge->held[merge->held_count++] = thread;
            remove_first(merge);
        } else if (advance(merge, thread)) {
            replace_first(merge, (struct turn){thread->events.next->time, thread});
        } else {
            remove_first(merge);
        }
    }
    take_samples_until(merge, INT64_MAX);
}

static int64_t earliest_time(const struct merge *merge)
{
    const GArray *batches = merge->generation.batches;
    uint64_t ticks = UINT64_MAX;
    for (size_t i = 0; i < batches->len; i++)
        ticks = MIN(ticks, g_array_index(batches, struct batch, i).ticks);
    return tables_nanoseconds(&merge->tables, ticks);
}

/* Generations overlap a little, and Go's reader then moves the later one's events. */
static void set_clock(struct merge *merge)
{
    struct threads *threads = &merge->threads;
    int64_t start = earliest_time(merge);
    if (threads->generation == 1) {
        go_begin(threads->accounting, start);
        if (merge->tables.epoch)
            go_recording(threads->accounting)->start_time = merge->tables.epoch + start;
    }
    threads->clock = MAX(threads->clock, merge->latest);
    if (threads->clock - start > LONGEST_OVERLAP) {
        generation_damage(&merge->generation,
                          g_array_index(merge->generation.batches, struct batch, 0).offset,
                          "goes back in time");
        threads->clock = start;
    }
    merge->latest = 0;
}

void go_new_read(struct input *input, unsigned version, struct go_accounting *accounting)
{
    struct merge merge = {.threads = {.tables = &merge.tables, .accounting = accounting}};
    generation_init(&merge.generation, input, accounting);
    tables_init(&merge.tables, &merge.generation);
    while (generation_read(&merge.generation)) {
        if (version >= FIRST_WITH_END_MARK && !merge.generation.is_closed)
            generation_lacks(&merge.generation);
        tables_read(&merge.tables);
        merge.threads.generation++;
        set_clock(&merge);
        start_threads(&merge);
        merge_threads(&merge);
        go_reach(accounting, merge.latest);
    }
    if (!merge.threads.generation)
        generation_lacks(&merge.generation);
    g_free(merge.heap);
    threads_clear(&merge.threads);
    tables_clear(&merge.tables);
    generation_clear(&merge.generation);
}
