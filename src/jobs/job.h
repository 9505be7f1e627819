/* What the jobs that record have in common. */
#pragma once

#include <stdbool.h>

#include "machine/machine.h"
#include "profile/recording.h"

/* The caller frees both fields, whether or not the job failed. A failed job may have a recording.
 */
struct job_result {
    struct recording *recording;
    char *path;
    bool is_saved; /* set by a command job, which can fail after that */
};

/* proclens.<program>.<pid>.lens. The program's name is untrusted. */
char *job_default_path(const char *program, int pid);

/* Takes a running process's arguments for the recording's command. Returns `path`, or its default.
 */
char *job_describe_target(struct machine *machine, struct recording *recording, int pid,
                          const char *path);

/* Sleeps. False if the job is cancelled, which is when `cancel_fd` is readable; -1 never is. */
bool job_wait(int cancel_fd, int64_t time);
