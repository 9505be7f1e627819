/* What the events of an old trace mean for its goroutines. */
#pragma once

#include "import/go/old_stream.h"

struct old_processor {
    struct old_stream stream;
    struct goroutine *running; /* may be NULL */
    /* Only the next event tells whether a system call blocked. */
    bool has_syscall;
    uint64_t syscall_ticks, syscall_stack;
};

struct old_replay {
    struct go_accounting *accounting;
    struct old_tables *tables;
    uint64_t first_ticks;
    uint64_t tick_length;  /* in nanoseconds, with 32 bits after the point */
    uint64_t most_ticks;   /* more would pass GO_LATEST_TIME */
    uint64_t shared_types; /* as bits, the events whose order among processors matters */
    uint32_t reasons[OLD_TYPE_LIMIT];
    /* A trace opens with a creation for each goroutine that exists. NULL after that. */
    GArray *existing;
    struct goroutine *recent[1 << 12]; /* by the low bits of their ids; may be stale or NULL */
};

void old_replay_init(struct old_replay *replay, struct old_tables *tables,
                     const struct old_index *index, uint64_t frequency);
void old_replay_clear(struct old_replay *replay);

enum old_halt {
    OLD_HALT_LATER,   /* the next event is shared, and comes after the limit */
    OLD_HALT_UNREADY, /* it follows from an event that another processor has yet to give */
    OLD_HALT_END,
};

/*
 * Replays the event that the processor's stream has read, and those after it for as long as it can.
 * Most events concern a goroutine that the processor owns, and those pass `limit`. With `forces`,
 * the first is replayed even if it is not ready.
 */
enum old_halt old_replay_run(struct old_replay *replay, struct old_processor *processor,
                             uint64_t limit, bool forces);
/* For a processor that halted as unready. */
bool old_replay_is_ready(const struct old_replay *replay, const struct old_processor *processor);
void old_replay_sample(struct old_replay *replay, const struct old_sample *sample);
