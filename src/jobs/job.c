#include "jobs/job.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/process.h"
#include "machine/process_choice.h"

char *job_default_path(const char *program, int pid)
{
    char *path = g_strdup_printf("proclens.%.200s.%d.lens", program, pid);
    for (char *at = path; *at; at++)
        if (*at == '/' || g_ascii_iscntrl(*at))
            *at = '_';
    return path;
}

char *job_describe_target(struct machine *machine, struct recording *recording, int pid,
                          const char *path)
{
    PROCESS_FD process_fd = machine_open_process(machine, pid);
    struct image image = process_describe(pid, process_fd);
    char *chosen = g_strdup(path) ?: job_default_path(image.name, pid);
    if (image.arguments && image.arguments[0])
        recording->command = g_steal_pointer(&image.arguments);
    image_clear(&image);
    return chosen;
}

bool job_wait(int cancel_fd, int64_t time)
{
    return ppoll(&(struct pollfd){.fd = cancel_fd, .events = POLLIN}, 1,
                 &(struct timespec){time / SECOND, time % SECOND}, NULL) <= 0;
}
