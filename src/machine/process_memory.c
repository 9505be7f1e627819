/* Opens a chosen process for its memory, or says why that cannot be done. */
#include <errno.h>

#include "base/error.h"
#include "machine/android.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "machine/status.h"

/* Closes `fd`, and returns what process_open_memory does on failure. */
static int refuse(int fd, int cause, int pid, const char *name, const char *why, GError **error)
{
    if (name)
        fail(error, ERROR_FAILED, "process %d (%s) %s", pid, name, why);
    else
        fail(error, ERROR_FAILED, "no such process: %d", pid);
    process_close(fd);
    errno = cause;
    return -1;
}

static const char *explain_denial(int process_fd)
{
    struct process_status status;
    int64_t user = machine_facts(process_machine(process_fd))->user;
    bool is_remote = process_is_remote(process_fd);
    if (user == 0)
        return "may not be read: permission denied, even to root here, which needs CAP_SYS_PTRACE";
    if (machine_facts(process_machine(process_fd))->is_android)
        return "may be read only by root: " ANDROID_ROOT_ADVICE;
    if (process_read_status(process_fd, &status) && status.user == user)
        return is_remote
                   ? "is setuid or protects its memory: permission denied; connect as root"
                   : "is setuid or protects its memory: permission denied; run proclens with sudo";
    return is_remote
               ? "belongs to another user: permission denied; connect as that user, or as root"
               : "belongs to another user: permission denied; run proclens as that user, or with "
                 "sudo";
}

int process_open_memory(struct machine *machine, int pid, GError **error)
{
    struct process_stat stat;
    int fd = machine_open_process(machine, pid);
    if (fd < 0 || !process_read_stat(fd, &stat))
        return refuse(fd, ESRCH, pid, NULL, NULL, error);
    if (stat.is_kernel_thread)
        return refuse(fd, ESRCH, pid, stat.name,
                      "is a kernel thread, which has no memory of its own", error);
    if (!stat.vm) {
        int thread_fd = process_open_living_thread(fd);
        if (thread_fd < 0)
            return refuse(fd, ESRCH, pid, stat.name, "has exited: it is a zombie", error);
        process_close(fd);
        fd = thread_fd;
    }
    int cause = process_try_opening(fd, "maps");
    if (cause == EACCES || cause == EPERM)
        return refuse(fd, EACCES, pid, stat.name, explain_denial(fd), error);
    return cause ? refuse(fd, ESRCH, pid, stat.name, "has exited", error) : fd;
}

bool process_may_be_in_exec(int process_fd, const GArray *mappings)
{
    struct process_stat stat;
    return process_read_stat(process_fd, &stat) &&
           !(mappings_find(mappings, stat.code_start) && mappings_find(mappings, stat.stack_start));
}
