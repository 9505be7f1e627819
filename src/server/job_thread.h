/* One job: its thread, its progress and its log. Any thread may call these. */
#pragma once

#include "server/hosts.h"
#include "server/job_kinds.h"
#include "server/shelf.h"

struct job_thread;

/* `program` is untrusted. It keeps a visit of its own until it ends. */
struct job_thread *job_thread_start(int64_t id, const struct job_order *order,
                                    const struct visit *visit, const char *program,
                                    struct shelf *shelf, GError **error);
/* Waits for its end. */
void job_thread_free(struct job_thread *job);
DEFINE_OWNED(job_thread)

int64_t job_thread_id(const struct job_thread *job);
/* The id of the recording that it writes, or wrote. */
const char *job_thread_recording(const struct job_thread *job);

bool job_thread_runs(struct job_thread *job);
void job_thread_cancel(struct job_thread *job);
void job_thread_append(struct job_thread *job, GString *json);
