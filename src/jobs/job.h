/* What the jobs that record have in common. */
#pragma once

#include "profile/recording.h"

/* The caller frees both fields, whether or not the job failed. A failed job may have a recording.
 */
struct job_result {
    struct recording *recording;
    char *path;
};

/* proclens.<program>.<pid>.lens. The program's name is untrusted. */
char *job_default_path(const char *program, int pid);
