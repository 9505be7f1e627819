/*
 * The state machine that turns the events of a Go trace, in any format, into a recording.
 *
 * A decoder reports each goroutine's events in their order. Times are nanoseconds on the trace's
 * own clock, from 0 to GO_LATEST_TIME; one that steps back counts as no time passing. The interval
 * between two changes is charged to the stack of the change that opened it, unless it is empty.
 * Any sequence of calls is safe, so a decoder need not validate what a damaged file says.
 */
#pragma once

#include "import/options.h"
#include "profile/recording.h"

#define GO_LATEST_TIME (INT64_C(1) << 61)

enum go_state {
    GO_GONE,
    GO_RUNNABLE,
    GO_RUNNING,
    GO_SYSCALL,
    GO_WAITING,
};

/* What decoders see of a goroutine. Its memory lasts as long as the accounting, but is reused. */
struct goroutine {
    uint64_t id;
    enum go_state state;
    int64_t since;                 /* when it entered that state */
    uint64_t generation, sequence; /* the decoder's own, for ordering; they start at 0 */
};

struct go_frame {
    uint64_t address;
    const char *function, *file; /* without a function, the frame is named by its address */
    uint32_t line;
};

struct go_accounting;

/* `options` must outlive it. */
struct go_accounting *go_accounting_new(const struct import_options *options);
/* Charges the waits that are still open to `partial`, and frees the accounting. */
struct recording *go_accounting_finish(struct go_accounting *accounting);
void go_accounting_free(struct go_accounting *accounting);
DEFINE_OWNED(go_accounting)

/* For notes, and for the time of day. */
struct recording *go_recording(struct go_accounting *accounting);
/* Marks the recording incomplete. `cause` is like "is cut short". Only the first call counts. */
void go_damage(struct go_accounting *accounting, uint64_t offset, const char *cause);

/* The time of the trace's first event, given before any event. */
void go_begin(struct go_accounting *accounting, int64_t time);
/* The trace lasts at least until this time. Changes of state imply it. */
void go_reach(struct go_accounting *accounting, int64_t time);

/* Two stacks that always exist: one without frames, and one whose frames the file lacks. */
enum {
    GO_NO_STACK,
    GO_LOST_STACK,
};

/* Frames are innermost first, and are copied. Equal stacks get the same number. */
uint32_t go_stack(struct go_accounting *accounting, const struct go_frame *frames, size_t count);
/* A number for why a goroutine waits, in Go 1.22's words: "network", "chan receive". 0 is none. */
uint32_t go_reason(struct go_accounting *accounting, const char *text);

/* NULL unless it is alive. */
struct goroutine *go_find(struct go_accounting *accounting, uint64_t id);

struct go_creation {
    uint64_t id;
    enum go_state state;
    uint32_t entry_stack; /* its outermost frame is the entry function */
    uint32_t creator_stack;
    const struct goroutine *creator; /* may be NULL */
};

struct goroutine *go_create(struct go_accounting *accounting, int64_t time,
                            struct go_creation creation);

/*
 * States what a goroutine is doing, with its own stack if that is known. One that is not known yet
 * has been in that state since before the trace began. If a known one is in another state, events
 * were lost, and its open wait goes to `partial`.
 */
struct goroutine *go_status(struct go_accounting *accounting, int64_t time, uint64_t id,
                            enum go_state state, uint32_t stack);
/* Events of the goroutine are missing, so its open wait goes to `partial`. */
void go_lose_track(struct goroutine *goroutine);
/* Gives the entry function of a goroutine that has none yet, as the stack's outermost frame. */
void go_name(struct go_accounting *accounting, struct goroutine *goroutine, uint32_t stack);

/*
 * What a goroutine does itself, at its own stack: it starts, yields, blocks, enters or leaves a
 * system call, or ends (GO_GONE). `reason` is for GO_WAITING, and otherwise 0.
 */
void go_change(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
               enum go_state state, uint32_t reason, uint32_t stack);
/* Makes a waiting goroutine runnable. */
void go_wake(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
             uint32_t waker_stack);

/* `goroutine` may be NULL in all of these. A task of 0 is none. */
void go_region(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
               uint64_t task, const char *name, bool begins);
void go_task_begin(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
                   uint64_t task, uint64_t parent, const char *name);
void go_task_end(struct go_accounting *accounting, int64_t time, uint64_t task);
void go_cpu_sample(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
                   uint32_t stack);
