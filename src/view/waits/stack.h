/*
 * waits/ tells where a program waited: the sites of each kind of wait, and the overview of them.
 * All that depends on the program's language is in one function, which reads a stack.
 */
#pragma once

#include "view/view.h"

enum wait_purpose {
    WAIT_HELD_UP, /* there was work to do, as far as can be told */
    WAIT_IDLE,    /* a worker of the program had nothing to do */
    WAIT_RUNTIME, /* neither had one of the language's runtime */
    WAIT_PARENT,  /* for threads or children whose own waits are recorded, and are the cause */
    WAIT_PURPOSE_COUNT,
};

/* What a native program waited for. It may differ from the profile: a lock can be polled for. */
enum wait_topic {
    TOPIC_OTHER,
    TOPIC_LOCK,
    TOPIC_IO,
    TOPIC_SLEEP,
    TOPIC_NO_CPU,
    TOPIC_RUNNING,
    TOPIC_IDLE,
    TOPIC_PARENT,
    TOPIC_COUNT,
};

/* Frames further out are not read, so that a deep stack does not cost its depth for each row. */
enum {
    WAIT_DEEPEST_READ = 256
};

struct wait_stack {
    const char *profile;
    const struct view_frame *const *frames; /* the leaf first */
    size_t depth;                           /* at least 1 */
    bool children_are_recorded;
};

struct wait_verdict {
    const struct view_frame *site; /* the innermost frame that is the program's own */
    const char *cause;             /* such as "mutex", or the name of the site's callee, or "" */
    enum wait_purpose purpose;

    /* Only for native programs. Their cause is a label, or the function that asks for a lock. */
    enum wait_topic topic;
    const char *call; /* a label, or "" */
};

typedef struct wait_verdict wait_stack_reader(const struct wait_stack *stack);

wait_stack_reader go_stack_read, native_stack_read;

/* Whether the label is that of a system call which reads or receives. */
bool wait_call_reads(const char *call);

/* Whether a goroutine with this entry function is one of the runtime's own. */
bool go_entry_is_runtime(const char *name);
