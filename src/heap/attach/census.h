/* Which threads of a process are to be stopped, and which one is the least disturbed by a loan. */
#pragma once

#include "heap/attach/tracees.h"

/* The turns that each thread has had on a processor. */
struct thread_census;

struct thread_census *thread_census_new(int process_fd);
void thread_census_free(struct thread_census *census);
DEFINE_OWNED(thread_census)

/* False if it is gone, or a stop would cut a write short or not take effect soon. */
bool thread_may_be_stopped(int process_fd, int tid);

/* For a stop of all threads: waits up to a second for a moment when none is blocked in a write. */
gboolean threads_await_no_write(int process_fd, GError **error);

/* Stops one thread, and returns its id; or 0. */
int threads_stop_one(int process_fd, struct tracees *tracees, GError **error);

/*
 * The same, and stops all others that may be, but not those that have been asleep since the census,
 * which is at least some milliseconds before. A stop would only stretch their timeouts.
 */
int thread_census_stop_active(const struct thread_census *census, struct tracees *tracees,
                              GError **error);
