/* Deadlocks and the stacks of blocked threads, for people. */
#pragma once

#include "view/output.h"
#include "view/waits/hang.h"

/* These three escape nothing. "a cycle of 2 threads": */
char *deadlock_describe(const struct deadlock *deadlock);
/* Appends "worker (12)", and "wants mutex a, held by main (11)". */
void deadlock_describe_link(const struct thread_row *row, GString *thread, GString *want);
/* Appends who waits, for how long and for what. Returns their state, such as "Blocked". */
const char *open_stack_describe(const struct open_stack *stack, size_t most_names, GString *text);

/* `deadlocks` is from deadlocks_find. Each is followed by an empty line. */
void deadlocks_print(const GPtrArray *deadlocks, struct output *output);

/* The first few stacks, each from its site outwards for a few frames. */
void open_stacks_print_some(const struct thread_list *list, struct output *output);

/* The deadlocks, every stack whole, and the threads that were in no wait. */
void open_stacks_print_all(const struct thread_list *list, struct output *output);
