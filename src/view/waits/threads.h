/* The threads of `waits` recordings, with the waits that they were in at the end. */
#pragma once

#include "view/waits/stack.h"

/* A stack that threads were blocked in. */
struct open_stack {
    GArray *frames; /* of struct view_frame, the leaf first, with those that were inlined */
    struct wait_verdict verdict;
    GPtrArray *threads; /* of struct thread_row, the longest wait first */
};

struct thread_row {
    const struct recording *recording;
    const struct image *image;
    const struct thread_life *life;
    const struct open_stack *stack; /* NULL without an open wait */
    struct thread_row *holder;      /* of the mutex that it wants, if that thread is known */
    bool holder_is_gone;            /* it had exited, or is no thread of the recording */
};

int64_t thread_row_life(const struct thread_row *row);

/* It borrows from the recordings. */
struct thread_list {
    GPtrArray *rows;     /* of struct thread_row; those that ran longest come first */
    GPtrArray *unchosen; /* the same, of other processes: they can be holders */
    GPtrArray *stacks;   /* of struct open_stack; those that hold the program up come first */
};

/*
 * `recordings` holds struct recording. `process` is a pid or a name, or NULL for all.
 */
struct thread_list *thread_list_new(const GPtrArray *recordings, const char *process,
                                    GError **error);
void thread_list_free(struct thread_list *list);
DEFINE_OWNED(thread_list)
