/*
 * Holds calls back until they can be understood: the first ones until the log has told where the
 * command started and what its pid is, and a child's until its parent's fork has returned.
 */
#pragma once

#include "import/strace/calls.h"

struct sequence {
    struct interpreter *interpreter;
    GQueue held;
    size_t held_size;
    bool has_begun, seeks_directory;
    bool has_task, has_moved; /* some task has changed its directory */
    int first_id;
    int first_pid; /* what FIRST_PROCESS is called, unless the log tells in time */
};

/* `first_pid` may be 0. */
struct sequence sequence_make(const struct import_options *options, int first_pid);
void sequence_clear(struct sequence *sequence);

/* `stream` is where the call came from. */
void sequence_add(struct sequence *sequence, const struct stream *stream, struct strace_call *call);
struct recording *sequence_finish(struct sequence *sequence, GError **error);
