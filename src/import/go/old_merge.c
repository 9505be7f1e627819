#include "import/go/old_merge.h"

enum {
    /* How far two processors' clocks may disagree, in ticks: about a third of a second. */
    LARGEST_SKEW = 1 << 24,
    /* How many may wait for another's event. Each is tried again after every run. */
    MOST_HELD = 32,
};

struct turn {
    uint64_t order;
    struct old_processor *processor;
};

struct merge {
    struct old_replay *replay;
    struct turn *heap; /* the earliest first */
    size_t count;
    struct old_processor *held[MOST_HELD]; /* the longest held first */
    size_t held_count;
    const GArray *samples;
    size_t next_sample;
    bool has_forced;
};

static void push(struct merge *merge, struct old_processor *processor)
{
    struct turn turn = {processor->stream.event.order, processor};
    size_t at = merge->count++;
    for (; at && turn.order < merge->heap[(at - 1) / 2].order; at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = turn;
}

static struct old_processor *pop(struct merge *merge)
{
    struct turn *heap = merge->heap;
    struct old_processor *first = heap[0].processor;
    struct turn last = heap[--merge->count];
    size_t at = 0;
    for (size_t child = 1; child < merge->count; at = child, child = 2 * at + 1) {
        child += heap[child + 1].order < heap[child].order;
        if (last.order <= heap[child].order)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

/* Returns the ticks of the first sample that is left. */
static uint64_t take_samples(struct merge *merge, uint64_t until)
{
    for (; merge->next_sample < merge->samples->len; merge->next_sample++) {
        const struct old_sample *sample =
            &g_array_index(merge->samples, struct old_sample, merge->next_sample);
        if (sample->ticks > until)
            return sample->ticks;
        old_replay_sample(merge->replay, sample);
    }
    return UINT64_MAX;
}

static void run(struct merge *merge, struct old_processor *processor, bool forces)
{
    uint64_t limit = take_samples(merge, processor->stream.event.ticks);
    if (merge->count)
        limit = MIN(limit, merge->heap[0].order);
    /* A held processor may be ready after any shared event. */
    if (merge->held_count)
        limit = 0;
    enum old_halt halt = old_replay_run(merge->replay, processor, limit, forces);
    if (halt == OLD_HALT_LATER)
        push(merge, processor);
    else if (halt == OLD_HALT_UNREADY)
        merge->held[merge->held_count++] = processor;
}

static struct old_processor *release(struct merge *merge, size_t index)
{
    struct old_processor *processor = merge->held[index];
    for (merge->held_count--; index < merge->held_count; index++)
        merge->held[index] = merge->held[index + 1];
    return processor;
}

static size_t earliest_held(const struct merge *merge)
{
    size_t earliest = 0;
    for (size_t i = 1; i < merge->held_count; i++)
        if (merge->held[i]->stream.event.order < merge->held[earliest]->stream.event.order)
            earliest = i;
    return earliest;
}

static bool is_hopeless(const struct merge *merge, const struct old_processor *held)
{
    return !merge->count || merge->held_count == MOST_HELD ||
           (int64_t)(merge->heap[0].order - held->stream.event.order) > LARGEST_SKEW;
}

/* Runs one of the held processors, unless all should go on waiting. */
static bool run_held(struct merge *merge)
{
    for (size_t i = 0; i < merge->held_count; i++) {
        if (old_replay_is_ready(merge->replay, merge->held[i])) {
            run(merge, release(merge, i), true);
            return true;
        }
    }
    size_t earliest = earliest_held(merge);
    if (!is_hopeless(merge, merge->held[earliest]))
        return false;
    merge->has_forced = true;
    run(merge, release(merge, earliest), true);
    return true;
}

bool old_merge(struct old_replay *replay, int fd, const struct old_index *index)
{
    size_t count = index->processors->len;
    g_autofree struct old_processor *processors = g_new0(struct old_processor, count);
    g_autofree struct turn *heap = g_new(struct turn, count);
    struct merge merge = {.replay = replay, .heap = heap, .samples = index->samples};
    for (size_t i = 0; i < count; i++) {
        old_stream_init(&processors[i].stream, fd, replay->tables->version,
                        index->processors->pdata[i]);
        if (old_stream_next(&processors[i].stream))
            push(&merge, &processors[i]);
    }
    while (merge.count || merge.held_count)
        if (!merge.held_count || !run_held(&merge))
            run(&merge, pop(&merge), false);
    take_samples(&merge, UINT64_MAX);
    for (size_t i = 0; i < count; i++)
        old_stream_clear(&processors[i].stream);
    return merge.has_forced;
}
