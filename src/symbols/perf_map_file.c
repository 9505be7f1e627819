#include "symbols/perf_map_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "machine/process.h"
#include "machine/status.h"

int perf_map_open_process(int pid, uint64_t start_ticks)
{
    int fd = process_open(pid);
    struct process_stat stat;
    if (fd < 0 || (process_read_stat(fd, &stat) && stat.start_ticks == start_ticks))
        return fd;
    close(fd);
    return -1;
}

/* If its /tmp is a link, that must not lead out of its root. */
static int open_folder(int process_fd)
{
    int root_fd = openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return -1;
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root_fd, "tmp", &how, sizeof how);
    if (fd < 0)
        fd = openat(root_fd, "tmp", (int)how.flags | O_NOFOLLOW);
    close(root_fd);
    return fd;
}

static bool is_our_folder(int fd)
{
    struct stat ours, theirs;
    return stat("/tmp", &ours) == 0 && fstat(fd, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

static void look_at_process(struct perf_map_file *file, int process_fd)
{
    struct process_status status;
    if (process_fd < 0 || !process_read_status(process_fd, &status))
        return;
    file->own_pid = status.own_tid > 0 ? status.own_tid : file->pid;
    file->user = status.user;
    int fd = open_folder(process_fd);
    if (fd < 0)
        return;
    if (file->folder_fd >= 0)
        close(file->folder_fd);
    file->folder_fd = is_our_folder(fd) ? -1 : fd;
    if (file->folder_fd < 0)
        close(fd);
}

struct perf_map_file perf_map_file_make(int pid, uint64_t start_ticks, int process_fd)
{
    struct perf_map_file file = {pid, start_ticks, pid, geteuid(), .folder_fd = -1, .fd = -1};
    look_at_process(&file, process_fd);
    return file;
}

void perf_map_file_clear(struct perf_map_file *file)
{
    if (file->folder_fd >= 0)
        close(file->folder_fd);
    if (file->fd >= 0)
        close(file->fd);
}

/* Files are stamped by a clock that lags by a tick, and on some file systems in whole seconds. */
static bool predates_process(const struct perf_map_file *file, struct timespec written)
{
    int64_t age = clock_read(CLOCK_BOOTTIME) -
                  (int64_t)file->start_ticks * (SECOND / sysconf(_SC_CLK_TCK)) + 20 * MILLISECOND;
    int64_t start = clock_read(CLOCK_REALTIME) - age;
    return written.tv_sec != start / SECOND ? written.tv_sec < start / SECOND
                                            : written.tv_nsec && written.tv_nsec < start % SECOND;
}

static const char *find_fault(const struct perf_map_file *file, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
        return "is a link, or no regular file";
    if (status->st_uid != 0 && status->st_uid != file->user)
        return "belongs to another user";
    if (predates_process(file, status->st_mtim))
        return "is left over from an earlier process";
    return status->st_size > PERF_MAP_LARGEST ? "is larger than 1 GiB" : NULL;
}

bool perf_map_file_open(struct perf_map_file *file)
{
    if (file->fd >= 0)
        return true;
    int process_fd = perf_map_open_process(file->pid, file->start_ticks);
    look_at_process(file, process_fd);
    if (process_fd >= 0)
        close(process_fd);
    g_autofree char *name = g_strdup_printf("%sperf-%" PRId64 ".map",
                                            file->folder_fd < 0 ? "/tmp/" : "", file->own_pid);
    int location = openat(file->folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    file->refusal = NULL;
    if (location < 0)
        return false;
    if (fstat(location, &status) != 0 || (file->refusal = find_fault(file, &status))) {
        close(location);
        return false;
    }
    file->fd = file_open_located(location, &status);
    if (file->fd < 0 && status.st_size)
        file->refusal = "may not be read";
    return file->fd >= 0;
}
