/* Deadlocks and the stacks of blocked threads, for people. */
#pragma once

#include "view/output.h"
#include "view/waits/hang.h"

/* `deadlocks` is from deadlocks_find. Each is followed by an empty line. */
void deadlocks_print(const GPtrArray *deadlocks, struct output *output);

/* The first few stacks, each from its site outwards for a few frames. */
void open_stacks_print_some(const struct thread_list *list, struct output *output);

/* The deadlocks, every stack whole, and the threads that were in no wait. */
void open_stacks_print_all(const struct thread_list *list, struct output *output);
