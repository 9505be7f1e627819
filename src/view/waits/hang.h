/* Whether a native program was stuck when its recording ended, and on which mutexes. */
#pragma once

#include "view/waits/threads.h"

/*
 * Threads that can never go on. Each wants a mutex that the next one holds, and the last one's
 * holder is the first. Without `is_cycle` there is one thread, and its holder has exited.
 */
struct deadlock {
    GPtrArray *threads; /* of struct thread_row */
    bool is_cycle;
};

/* An array that owns them, cycles first. */
GPtrArray *deadlocks_find(const struct thread_list *list);

/*
 * Whether every thread had been waiting for long at the end, or, in a program that was not busy,
 * one had been held up for long.
 */
bool threads_are_stuck(const struct thread_list *list, bool is_busy);
