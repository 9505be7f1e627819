#include "waits/calls.h"

#include <glib.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdlib.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* By name, since each architecture has its own numbers. Any other call is CLASS_IO. */
static const struct {
    enum call_class class;
    const char *const *names;
} classes[] = {
    {CLASS_DESCRIPTOR,
     NAMES("read", "readv", "pread64", "preadv", "preadv2", "write", "writev", "pwrite64",
           "pwritev", "pwritev2", "recv", "recvfrom", "recvmsg", "recvmmsg", "send", "sendto",
           "sendmsg", "sendmmsg", "accept", "accept4", "connect", "shutdown", "fsync", "fdatasync",
           "syncfs", "sync_file_range", "fallocate", "ftruncate", "readahead", "fadvise64",
           "sendfile", "splice", "tee", "vmsplice", "copy_file_range", "ioctl", "getdents",
           "getdents64", "lseek", "fstat", "mq_timedsend", "mq_timedreceive")},
    {CLASS_POLL, NAMES("poll", "ppoll")},
    {CLASS_SELECT, NAMES("select", "pselect6")},
    {CLASS_FUTEX, NAMES("futex", "futex_time64")},
    {CLASS_FILE_LOCK, NAMES("flock", "fcntl", "fcntl64")},
    {CLASS_BLOCK,
     NAMES("futex_waitv", "futex_wait", "futex_wake", "futex_requeue", "wait4", "waitid", "waitpid",
           "fork", "vfork", "clone", "clone3", "semop", "semtimedop", "semtimedop_time64",
           "sigsuspend", "rt_sigsuspend", "rt_sigtimedwait", "rt_sigtimedwait_time64", "mmap",
           "mmap2", "munmap", "mremap", "mprotect", "pkey_mprotect", "madvise", "brk", "membarrier",
           "exit", "exit_group")},
    {CLASS_SLEEP, NAMES("nanosleep", "clock_nanosleep", "clock_nanosleep_time64", "pause")},
    {CLASS_RESTART, NAMES("restart_syscall")},
};

/* Calls since Linux 5.1 have one number everywhere. An older libseccomp lacks these. */
static const char *recent_name(unsigned number)
{
    enum {
        FUTEX_WAKE_CALL = 454
    };
    static const char *const names[] = {"futex_wake", "futex_wait", "futex_requeue"};
    unsigned index = number - FUTEX_WAKE_CALL;
    return index < G_N_ELEMENTS(names) ? names[index] : NULL;
}

char *call_name(unsigned call)
{
    if (call >= CALL_COUNT)
        return g_strdup(call == CALL_NONE      ? "page fault"
                        : call == CALL_STOPPED ? "stopped"
                                               : "unknown call");
    unsigned number = call % CALL_FIRST_32_BIT;
    uint32_t architecture = call < CALL_FIRST_32_BIT                     ? SCMP_ARCH_NATIVE
                            : seccomp_arch_native() == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM
                                                                         : SCMP_ARCH_X86;
    /* GLib allocates with malloc too. */
    return seccomp_syscall_resolve_num_arch(architecture, (int)number)
               ?: g_strdup(recent_name(number))
                      ?: g_strdup_printf("system call %u", number);
}

static enum call_class look_up(unsigned call)
{
    g_autofree char *name = call_name(call);
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (g_strv_contains(classes[i].names, name))
            return classes[i].class;
    return CLASS_IO;
}

/* A 32-bit call has its arguments in other registers. */
static enum call_class without_subject(enum call_class class)
{
    static const uint64_t arguments[3] = {1, 1, 1};
    enum thread_state state = wait_read(class, arguments).state;
    return state == STATE_BLOCK ? CLASS_BLOCK : state == STATE_SLEEP ? CLASS_SLEEP : CLASS_IO;
}

enum call_class call_class_of(unsigned call)
{
    static uint8_t known[CALL_COUNT]; /* the class plus 1; libseccomp searches linearly */
    if (call >= CALL_COUNT)
        return call == CALL_STOPPED ? CLASS_BLOCK : CLASS_IO;
    uint8_t entry = __atomic_load_n(&known[call], __ATOMIC_RELAXED);
    if (!entry) {
        entry = 1 + (call < CALL_FIRST_32_BIT ? look_up(call) : without_subject(look_up(call)));
        __atomic_store_n(&known[call], entry, __ATOMIC_RELAXED);
    }
    return entry - 1;
}
