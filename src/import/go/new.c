/* Decodes each thread's batches, and merges the threads of a generation by time. */
#include "import/go/formats.h"
#include "import/go/threads.h"

enum {
    FIRST_WITH_END_MARK = 26,
    MOST_HELD = 1024,
    /* In a damaged generation, how many nanoseconds an event waits for those that it needs. */
    PATIENCE = 1000 * 1000,
};

#define LONGEST_OVERLAP (INT64_C(60) * 1000 * 1000 * 1000)

/* For each type of timed event: how many varints it has, and whether the profiles depend on it. */
static const struct shape {
    uint8_t length;
    bool matters;
} shapes[256] = {
    /* clang-format off */
    [WIRE_CREATE] = {4, true}, [WIRE_CREATE_BLOCKED] = {4, true},
    [WIRE_CREATE_IN_SYSCALL] = {2, true}, [WIRE_START] = {3, true},
    [WIRE_END] = {1, true}, [WIRE_END_IN_SYSCALL] = {1, true},
    [WIRE_YIELD] = {3, true}, [WIRE_BLOCK] = {3, true}, [WIRE_UNBLOCK] = {4, true},
    [WIRE_SYSCALL] = {3, true}, [WIRE_RETURN] = {1, true}, [WIRE_RETURN_BLOCKED] = {1, true},
    [WIRE_STATUS] = {4, true}, [WIRE_STATUS_WITH_STACK] = {5, true},
    [WIRE_TASK_BEGIN] = {5, true}, [WIRE_TASK_END] = {3, true},
    [WIRE_REGION_BEGIN] = {4, true}, [WIRE_REGION_END] = {4, true},
    [WIRE_SWITCH] = {3, true}, [WIRE_SWITCH_AND_END] = {3, true},
    [WIRE_PROCESSOR_START] = {3, true}, [WIRE_PROCESSOR_STOP] = {1, true},
    [WIRE_PROCESSOR_STEAL] = {4, true}, [WIRE_PROCESSOR_STATUS] = {3, true},
    /* GOMAXPROCS. */
    [9] = {3},
    /* The collector and the heap's size. */
    [26] = {3}, [27] = {1}, [28] = {2}, [29] = {3}, [30] = {2}, [31] = {2}, [32] = {2},
    [33] = {3}, [34] = {2}, [35] = {2}, [36] = {1}, [37] = {2}, [38] = {2},
    /* Labels and logs. */
    [39] = {2}, [44] = {5},
    /* Allocations, with GODEBUG=traceallocfree=1. */
    [128] = {4}, [129] = {4}, [130] = {2}, [131] = {3}, [132] = {3}, [133] = {2},
    [134] = {3}, [135] = {3}, [136] = {2},
    /* clang-format on */
};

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

static void open_batch(struct merge *merge, struct thread *thread)
{
    thread->cursor = batch_cursor(&merge->generation, *thread->batches);
    thread->time = tables_nanoseconds(&merge->tables, (*thread->batches)->ticks);
}

/* Damage costs the rest of the batch. */
static inline bool decode_in_batch(struct merge *merge, struct thread *thread)
{
    struct cursor cursor = cursor_over(thread->cursor.at, cursor_left(&thread->cursor));
    while (cursor_left(&cursor)) {
        const uint8_t *start = cursor.at++;
        struct shape shape = shapes[*start];
        int64_t step = tables_nanoseconds(&merge->tables, cursor_uleb(&cursor));
        for (size_t i = 1; i < shape.length; i++)
            thread->arguments[i - 1] = cursor_uleb(&cursor);
        if (G_UNLIKELY(cursor.failed || !shape.length ||
                       thread->time + step > GO_LATEST_TIME / 2)) {
            generation_damage_in(&merge->generation, *thread->batches, start);
            break;
        }
        thread->time += step;
        if (shape.matters) {
            thread->type = *start;
            thread->cursor.at = cursor.at;
            return true;
        }
    }
    return false;
}

/* Moves to the thread's next event that matters. False if this generation has no more. */
static inline bool decode(struct merge *merge, struct thread *thread)
{
    while (!decode_in_batch(merge, thread)) {
        merge->latest = MAX(merge->latest, thread->time);
        if (!--thread->batch_count)
            return false;
        thread->batches++;
        open_batch(merge, thread);
    }
    return true;
}

static void push(struct merge *merge, struct thread *thread)
{
    size_t at = merge->heap_count++;
    for (; at && thread->time < merge->heap[(at - 1) / 2].time; at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = (struct turn){thread->time, thread};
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
        thread->batches = &batches[first];
        thread->batch_count = end - first;
        open_batch(merge, thread);
        if (decode(merge, thread))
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
    if (decode(merge, thread))
        push(merge, thread);
}

static bool is_hopeless(const struct merge *merge, const struct thread *thread)
{
    return !merge->heap_count || merge->held_count == MOST_HELD ||
           (merge->generation.is_damaged && merge->heap[0].time - thread->time > PATIENCE);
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
        if (merge->held[i]->time < merge->held[earliest]->time)
            earliest = i;
    }
    struct thread *thread = merge->held[earliest];
    if (!is_hopeless(merge, thread))
        return false;
    generation_damage_in(&merge->generation, *thread->batches, thread->cursor.at);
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
        if (G_UNLIKELY(thread->time >= sample_time))
            sample_time = take_samples_until(merge, thread->time);
        if (G_UNLIKELY(!threads_apply(&merge->threads, thread))) {
            merge->held[merge->held_count++] = thread;
            remove_first(merge);
        } else if (decode(merge, thread)) {
            replace_first(merge, (struct turn){thread->time, thread});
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
