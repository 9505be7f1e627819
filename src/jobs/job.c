#include "jobs/job.h"

char *job_default_path(const char *program, int pid)
{
    char *path = g_strdup_printf("proclens.%.200s.%d.lens", program, pid);
    for (char *at = path; *at; at++)
        if (*at == '/' || g_ascii_iscntrl(*at))
            *at = '_';
    return path;
}
