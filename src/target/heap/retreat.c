#include "target/heap/retreat.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "target/heap/thread.h"

#define MOST_WAITS 1000

static bool released;

static rlim_t limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

static bool would_fit_without_us(size_t size)
{
    if (limit_on(RLIMIT_AS) == RLIM_INFINITY && limit_on(RLIMIT_DATA) == RLIM_INFINITY)
        return false;
    if (size <= memory_mapped())
        return true;
    size -= memory_mapped();
    long trial = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != -1 && syscall(SYS_munmap, trial, size) == 0;
}

/* mlockall compares the whole address space with RLIMIT_MEMLOCK. statm starts with that, in pages.
 */
static bool could_lock_without_us(size_t unused)
{
    (void)unused;
    char text[32] = "";
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    syscall(SYS_read, fd, text, sizeof text - 1);
    syscall(SYS_close, fd);
    size_t pages = 0;
    for (const char *digit = text; *digit >= '0' && *digit <= '9'; digit++)
        pages = pages * 10 + (size_t)(*digit - '0');
    return pages * (size_t)getpagesize() - memory_mapped() <= limit_on(RLIMIT_MEMLOCK);
}

static bool is_released(void)
{
    return acquire(released);
}

static bool wait_until(bool (*condition)(void))
{
    for (int waits = 0; waits < MOST_WAITS && !condition(); waits++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    return condition();
}

/* The holder of the lock may be waiting for the loader's, which this thread may hold. */
static bool is_calm(void)
{
    return threads_are_idle() && !lock_is_wanted();
}

/* Threads mark themselves busy and then read the gate, with no fence. This stands in for it. */
static bool drain_threads(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           wait_until(is_calm);
}

bool retreat(void)
{
    if (__atomic_exchange_n(&tracking_stopped, true, __ATOMIC_SEQ_CST))
        return wait_until(is_released);
    __atomic_or_fetch(&state->gate, HEAP_GATE_STOPPED, __ATOMIC_SEQ_CST);
    wait_until(gate_reap_copy);
    if (!drain_threads())
        return false;
    /* A thread that turns back at the gate still marks its entry in the state. */
    threads_leave_state();
    if (!drain_threads())
        return false;
    memory_release();
    publish(released, true);
    return true;
}

static RARE bool retreat_if(bool (*would_help)(size_t), size_t size)
{
    if (errno != ENOMEM || !state || current_thread->mode == THREAD_BUSY || is_released())
        return false;
    bool helped = would_help(size) && retreat();
    errno = ENOMEM;
    return helped;
}

bool retreat_for(size_t size)
{
    return retreat_if(would_fit_without_us, size);
}

bool retreat_for_locking(void)
{
    return retreat_if(could_lock_without_us, 0);
}
