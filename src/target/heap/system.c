#include "target/heap/system.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/preload.h"

/* Its alignment starts .bss on a page of its own, which is anonymous memory and so can be wiped. */
static _Alignas(LARGEST_PAGE) pthread_mutex_t mutex;
static const void *lock_holder; /* its thread pointer */
static unsigned lock_depth, lock_users;
static uint64_t signals_before;

int lock_take(void)
{
    __atomic_add_fetch(&lock_users, 1, __ATOMIC_SEQ_CST);
    int saved_errno = errno;
    if (acquire(lock_holder) != __builtin_thread_pointer()) {
        /* A fault that is blocked kills. A sandbox's SIGSYS handler answers system calls. */
        uint64_t most = ~(1ULL << (SIGSEGV - 1) | 1ULL << (SIGBUS - 1) | 1ULL << (SIGSYS - 1)),
                 before;
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &most, &before, sizeof most);
        pthread_mutex_lock(&mutex);
        publish(lock_holder, __builtin_thread_pointer());
        signals_before = before;
    }
    lock_depth++;
    return saved_errno;
}

void lock_release(const int *saved_errno)
{
    if (--lock_depth == 0) {
        uint64_t before = signals_before;
        publish(lock_holder, NULL);
        pthread_mutex_unlock(&mutex);
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    }
    errno = *saved_errno;
    __atomic_sub_fetch(&lock_users, 1, __ATOMIC_SEQ_CST);
}

bool lock_is_wanted(void)
{
    return acquire(lock_users);
}

static bool advise_on_statics(int advice)
{
    extern char bss_start[] __asm__("__bss_start"), bss_end[] __asm__("_end");
    uintptr_t start = ((uintptr_t)bss_start + PAGE - 1) & -(uintptr_t)PAGE;
    if (syscall(SYS_madvise, start, (uintptr_t)bss_end - start, advice) == 0)
        return true;
    /* Locked pages cannot be dropped. */
    for (volatile char *at = (char *)start; advice == MADV_DONTNEED && at < bss_end; at++)
        *at = 0;
    return false;
}

bool system_wipe_on_fork(void)
{
    return advise_on_statics(MADV_WIPEONFORK);
}

void system_wipe(void)
{
    advise_on_statics(MADV_DONTNEED);
}

bool system_can_read(uintptr_t address)
{
    /* The call copies its argument before it refuses the operation, and every sandbox allows it. */
    int saved_errno = errno;
    bool readable = address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) &&
                    errno == EINVAL;
    errno = saved_errno;
    return readable;
}

const char *system_variable(const char *name)
{
    /* glibc's loader keeps where argc, the arguments and the environment lie. */
    extern long *first_stack __asm__("__libc_stack_end") __attribute__((weak));
    char **environment = environ;
    if (!environment && &first_stack && first_stack)
        environment = (char **)first_stack + 1 + *first_stack + 1;
    return environment_find(environment, name);
}
