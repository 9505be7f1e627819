/*
 * target/files is the library that makes tracing fast. A wrapper makes its system call itself,
 * marked so that the filter lets it by, and records it. Whenever anything is unusual it calls libc
 * instead, and the keeper sees that call. So no answer rests on the wrappers.
 */
#pragma once

#include <errno.h>

#include "probe/file_calls.h"
#include "target/common/linkage.h"

/* clang-format off */
#define WRAPPED(X) \
    X(open) X(open64) X(openat) X(openat64) X(__open_2) X(__open64_2) X(__openat_2) \
    X(__openat64_2) X(fopen) X(fopen64) X(opendir) X(readdir) X(readdir64) X(stat) X(stat64) \
    X(lstat) X(lstat64) X(fstatat) X(fstatat64) X(statx) X(access) X(faccessat) X(readlink) \
    X(readlinkat) X(realpath) X(__realpath_chk) X(unlink) X(unlinkat) X(execve)
/* clang-format on */

#define WRAPPED_NUMBER(function) WRAPPED_##function,
enum wrapped {
    WRAPPED(WRAPPED_NUMBER) WRAPPED_COUNT
};

/* The function that a wrapper stands in front of. */
void *next_function(enum wrapped function);
#define NEXT(function) ((__typeof__(&(function)))next_function(WRAPPED_##function))

/* A lane, held for one call. */
struct shortcut {
    struct lane *lane; /* NULL once nobody records */
    int pid;
    const char *base;
    size_t base_length;
};

/* Whether the next function is glibc's, and the lanes are there. */
bool shortcut_is_possible(enum wrapped function);

/* Whether the wrapper may make the call itself. If so it must end with one of the next two. */
bool shortcut_begin(struct shortcut *shortcut, enum wrapped function);
void shortcut_abandon(const struct shortcut *shortcut);

/* Finds what a relative path starts from. If it cannot, it abandons the shortcut. */
bool shortcut_locate(struct shortcut *shortcut, int folder_fd, const char *path);

/* Records the call, and turns the kernel's result into libc's. */
long shortcut_finish(const struct shortcut *shortcut, struct file_record record, const char *path,
                     long result);

/* Whether the kernel has read a path, so that we can. */
HOT bool path_was_read(long result)
{
    return result >= 0 || result == -ENOENT || result == -ENOTDIR || result == -EACCES;
}
