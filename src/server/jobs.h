/* Recordings that are made in the background, each on a thread. Any thread may call these. */
#pragma once

#include "server/job_thread.h"

struct jobs;

struct jobs *jobs_new(struct shelf *shelf);
/* Cancels those that run, and waits for them. */
void jobs_free(struct jobs *jobs);

/* `program` is untrusted. Appends the new job as JSON. Fails with ERROR_BUSY if too many run. */
gboolean jobs_start(struct jobs *jobs, const struct job_order *order, const struct visit *visit,
                    const char *program, GString *json, GError **error);

/* The newest first. */
void jobs_append_all(struct jobs *jobs, GString *json);

/* These fail with ERROR_ABSENT, or with ERROR_GONE for a job that is forgotten. */
gboolean jobs_append_one(struct jobs *jobs, const char *id, GString *json, GError **error);
/* It ends soon after, and keeps what it has recorded. */
gboolean jobs_cancel(struct jobs *jobs, const char *id, GError **error);
/* Cancels it, and waits. Its recording stays. */
gboolean jobs_forget(struct jobs *jobs, const char *id, GError **error);
/* The same for the job that writes this recording, or wrote it, if there is one. */
void jobs_end_writer(struct jobs *jobs, const char *recording_id);
