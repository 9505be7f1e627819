/* Starts a job's command, and sees it to its end. The steps come in the order of the table. */
#pragma once

#include "jobs/command_job.h"
#include "probe/supervisor.h"

/* Each kind's own struct starts with this. */
struct launcher {
    const struct launcher_type *type;
    const struct command_job *job;
    int pid;
    int wait_status; /* -1 until the command has ended */
};

struct launcher_type {
    /* Leaves a process waiting, which gives `pid`. */
    gboolean (*prepare)(struct launcher *launcher, const struct collector *collector,
                        GError **error);
    gboolean (*release)(struct launcher *launcher, GError **error);
    /* For the command and its descendants. Returns a note that names those left, or NULL. */
    char *(*wait)(struct launcher *launcher);
    /* Whatever came before. It frees the launcher. */
    gboolean (*end)(struct launcher *launcher, GError **error);
};

/* No thread may be started before its `prepare`. */
struct launcher *local_launcher_new(const struct command_job *job);

/* Through the agent of the job's machine. */
struct launcher *remote_launcher_new(const struct command_job *job);

/* True for START_DONE. */
gboolean launcher_check_start(enum start_outcome outcome, const char *complaint, GError **error);
