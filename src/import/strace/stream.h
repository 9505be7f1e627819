/* One file of strace's, as whole calls: it joins what other tasks or other output cut in two. */
#pragma once

#include "import/input.h"
#include "import/log/log.h"
#include "import/strace/speakers.h"

/* A call that has ended, or the end of a task. */
struct strace_call {
    int id; /* of the task, or FIRST_PROCESS */
    enum clock_kind clock;
    int64_t time;
    bool is_exit;               /* then the result's value is the wait status */
    const struct call_row *row; /* NULL for a call that does not matter */
    struct span arguments;
    struct strace_result result;
    const char *file; /* an interned string */
    size_t line;
};

static inline bool strace_call_is(const struct strace_call *call, enum call_kind kind)
{
    return call->row && call->row->kind == kind;
}

/* The task that the call made, or 0. */
static inline int strace_call_child(const struct strace_call *call)
{
    return strace_call_is(call, CALL_FORK) ? MAX(call->result.value, 0) : 0;
}

/* What all the files of one log add to. */
struct strace_flaws {
    struct damage damaged;
    struct damage foreign; /* lines that are damaged, unless the log came from stderr */
    bool is_from_stderr;
};

struct stream;

/* Borrows both. A time of day is taken to be near `time`, or after it. */
struct stream *stream_new(struct input *input, struct strace_flaws *flaws, int64_t time);
void stream_free(struct stream *stream);
DEFINE_OWNED(stream)

/* The call is valid until the next one is taken. */
bool stream_take(struct stream *stream, struct strace_call *call);

/* Whether a fork has begun and not returned, so that its child's lines may come first. */
bool stream_is_forking(const struct stream *stream);
/* The pid of FIRST_PROCESS, or 0 if the log has not told yet. */
int stream_first_pid(const struct stream *stream);
