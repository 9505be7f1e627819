#include "files/keeper_state.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"

/* A recorder that is stopped must not hold the command up for long. */
#define WAIT (50 * MILLISECOND)
#define MOST_WAITS 60

bool keeper_is_recording(const struct keeper *keeper)
{
    return __atomic_load_n(&keeper->lanes->state, __ATOMIC_ACQUIRE) != LANES_CLOSED;
}

void keeper_bypass_wrappers(struct keeper *keeper)
{
    __sync_bool_compare_and_swap(&keeper->lanes->state, LANES_OPEN, LANES_BYPASSED);
}

bool keeper_await_recorder(struct keeper *keeper)
{
    struct file_lanes *lanes = keeper->lanes;
    keeper->recorder_is_late &=
        __atomic_load_n(&lanes->answered, __ATOMIC_ACQUIRE) == keeper->last_answer;
    uint32_t rung = lanes_ring(lanes);
    for (int waits = 0; keeper_is_recording(keeper) && !keeper->recorder_is_late; waits++) {
        keeper->last_answer = __atomic_load_n(&lanes->answered, __ATOMIC_ACQUIRE);
        if ((int32_t)(keeper->last_answer - rung) >= 0)
            return true;
        if (getppid() != keeper->recorder_pid)
            __atomic_store_n(&lanes->state, LANES_CLOSED, __ATOMIC_RELEASE);
        else
            syscall(SYS_futex, &lanes->answered, FUTEX_WAIT, keeper->last_answer,
                    &(struct timespec){0, WAIT});
        keeper->recorder_is_late = waits == MOST_WAITS;
    }
    return false;
}

void keeper_emit(struct keeper *keeper, const struct task *task, struct file_record record,
                 const char *const strings[RECORD_STRINGS])
{
    struct lane *lane = &keeper->lanes->lanes[0];
    if (!lane_has_room(lane))
        keeper_await_recorder(keeper);
    if (!lane_has_room(lane)) {
        keeper->lanes->lost++;
        return;
    }
    record.pid = task->pid;
    record.time = clock_now();
    for (size_t i = 0; i < RECORD_STRINGS; i++)
        if (strings[i] && !record.lengths[i])
            record.lengths[i] = strnlen(strings[i], PATH_MAX - 1);
    lane_add(keeper->lanes, lane, record, strings);
}

void keeper_doubt(struct keeper *keeper, const struct task *task, const char *cause)
{
    keeper_emit(keeper, task, (struct file_record){.kind = RECORD_DOUBT},
                (const char *const[RECORD_STRINGS]){cause});
}

ssize_t task_read(const struct task *task, uint64_t address, void *buffer, size_t size)
{
    return process_vm_readv(task->tid, &(struct iovec){buffer, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0);
}

void task_write(const struct task *task, uint64_t address, const void *bytes, size_t size)
{
    process_vm_writev(task->tid, &(struct iovec){(void *)bytes, size}, 1,
                      &(struct iovec){(void *)address, size}, 1, 0);
}

void task_link(const struct task *task, int fd, char link[TASK_LINK_SIZE])
{
    if (fd == AT_FDCWD)
        snprintf(link, TASK_LINK_SIZE, "/proc/%d/cwd", task->tid);
    else
        snprintf(link, TASK_LINK_SIZE, "/proc/%d/fd/%d", task->tid, fd);
}

bool read_absolute_link(const char *link, char path[PATH_MAX])
{
    errno = 0;
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 && *path == '/' ? length : 0] = '\0';
    return *path;
}

bool task_read_path(const struct task *task, int fd, char path[PATH_MAX])
{
    char link[TASK_LINK_SIZE];
    task_link(task, fd, link);
    return read_absolute_link(link, path);
}
