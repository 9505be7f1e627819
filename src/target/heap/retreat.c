#include "target/heap/retreat.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "target/heap/thread.h"

#define MOST_WAITS 1000

static bool released;

static bool would_fit_without_us(size_t size)
{
    struct rlimit limit;
    if (syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    if (size <= memory_mapped())
        return true;
    size -= memory_mapped();
    long trial = syscall(SYS_mmap, NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != -1 && syscall(SYS_munmap, trial, size) == 0;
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

/* Threads mark themselves busy and then read the gate, with no fence. This stands in for it. */
static bool drain_threads(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           wait_until(threads_are_idle);
}

static bool retreat(void)
{
    if (__atomic_exchange_n(&tracking_stopped, true, __ATOMIC_SEQ_CST))
        return wait_until(is_released);
    __atomic_or_fetch(&state->gate, HEAP_GATE_STOPPED, __ATOMIC_SEQ_CST);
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

RARE bool retreat_for(size_t size)
{
    if (errno != ENOMEM || !state || current_thread->mode == THREAD_BUSY || is_released())
        return false;
    bool helped = would_fit_without_us(size) && retreat();
    errno = ENOMEM;
    return helped;
}
