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
    WAIT_PURPOSE_COUNT,
};

struct wait_stack {
    const char *profile;
    const struct view_frame *const *frames; /* the leaf first */
    size_t depth;                           /* at least 1 */
};

struct wait_verdict {
    const struct view_frame *site; /* the innermost frame that is the program's own */
    const char *cause;             /* such as "mutex", or the name of the site's callee, or "" */
    enum wait_purpose purpose;
};

typedef struct wait_verdict wait_stack_reader(const struct wait_stack *stack);

wait_stack_reader go_stack_read;

/* Whether a goroutine with this entry function is one of the runtime's own. */
bool go_entry_is_runtime(const char *name);
