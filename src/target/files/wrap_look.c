/* Calls that change nothing. If one turns out not to be recordable, libc simply makes it again. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/files/wrap_change.h"

/* Returns libc's result, or DECLINED. */
static long record_look(struct shortcut *shortcut, struct file_record record, int folder_fd,
                        const char *path, long result)
{
    if (!path_was_read(result) || !path) {
        shortcut_abandon(shortcut);
        return DECLINED;
    }
    if (!*path) { /* an fstat, or an error */
        shortcut_abandon(shortcut);
        return shortcut_finish(&(struct shortcut){0}, record, path, result);
    }
    return shortcut_locate(shortcut, folder_fd, path)
               ? shortcut_finish(shortcut, record, path, result)
               : DECLINED;
}

static struct file_record probe_record(int flags)
{
    return (struct file_record){.action = FILE_PROBE,
                                .flags = flags & AT_SYMLINK_NOFOLLOW ? 0 : FILE_FOLLOWS};
}

static struct file_sight sight_by_stat(const char *path, mode_t mode, int64_t size, int flags)
{
    size_t length = path ? __builtin_strlen(path) : 0;
    return file_sight_of(mode, size,
                         !(flags & AT_SYMLINK_NOFOLLOW) || !length || path[length - 1] == '/');
}

static int stat_by_shortcut(enum wrapped function, int folder_fd, const char *path, void *result,
                            int flags)
{
    struct shortcut shortcut;
    if (!shortcut_begin(&shortcut, function))
        return DECLINED;
    struct file_record record = probe_record(flags);
    const struct stat *status = result;
    long outcome = marked_call(SYS_newfstatat, folder_fd, (long)path, (long)result, flags, 0);
    if (outcome == 0)
        record.sights[0] = sight_by_stat(path, status->st_mode, status->st_size, flags);
    return (int)record_look(&shortcut, record, folder_fd, path, outcome);
}

#define STAT(function, folder_fd, flags, ...)                                                      \
    int result = stat_by_shortcut(WRAPPED_##function, folder_fd, path, status, flags);             \
    return result != DECLINED ? result : NEXT(function)(__VA_ARGS__)

#define WRAP_STATS(bits)                                                                           \
    EXPORT int stat##bits(const char *path, struct stat##bits *status)                             \
    {                                                                                              \
        STAT(stat##bits, AT_FDCWD, 0, path, status);                                               \
    }                                                                                              \
    EXPORT int lstat##bits(const char *path, struct stat##bits *status)                            \
    {                                                                                              \
        STAT(lstat##bits, AT_FDCWD, AT_SYMLINK_NOFOLLOW, path, status);                            \
    }                                                                                              \
    EXPORT int fstatat##bits(int folder_fd, const char *path, struct stat##bits *status,           \
                             int flags)                                                            \
    {                                                                                              \
        STAT(fstatat##bits, folder_fd, flags, folder_fd, path, status, flags);                     \
    }

WRAP_STATS()
WRAP_STATS(64)

EXPORT int statx(int folder_fd, const char *path, int flags, unsigned mask, struct statx *status)
{
    struct shortcut shortcut;
    long result = DECLINED;
    if (shortcut_begin(&shortcut, WRAPPED_statx)) {
        struct file_record record = probe_record(flags);
        result = marked_call(SYS_statx, folder_fd, (long)path, flags, mask, (long)status);
        if (result == 0 && status->stx_mask & STATX_TYPE && status->stx_mask & STATX_SIZE)
            record.sights[0] =
                sight_by_stat(path, status->stx_mode, (int64_t)status->stx_size, flags);
        result = record_look(&shortcut, record, folder_fd, path, result);
    }
    return result != DECLINED ? (int)result : NEXT(statx)(folder_fd, path, flags, mask, status);
}

static int access_by_shortcut(enum wrapped function, int folder_fd, const char *path, int mode,
                              int flags)
{
    struct shortcut shortcut;
    if (!shortcut_begin(&shortcut, function))
        return DECLINED;
    long result =
        marked_call(flags ? SYS_faccessat2 : SYS_faccessat, folder_fd, (long)path, mode, flags, 0);
    return (int)record_look(&shortcut, probe_record(flags), folder_fd, path, result);
}

EXPORT int access(const char *path, int mode)
{
    int result = access_by_shortcut(WRAPPED_access, AT_FDCWD, path, mode, 0);
    return result != DECLINED ? result : NEXT(access)(path, mode);
}

EXPORT int faccessat(int folder_fd, const char *path, int mode, int flags)
{
    int result = access_by_shortcut(WRAPPED_faccessat, folder_fd, path, mode, flags);
    return result != DECLINED ? result : NEXT(faccessat)(folder_fd, path, mode, flags);
}

static ssize_t read_link_by_shortcut(enum wrapped function, int folder_fd, const char *path,
                                     char *buffer, size_t size)
{
    struct shortcut shortcut;
    if (!size || size > INT_MAX || !shortcut_begin(&shortcut, function))
        return DECLINED;
    struct file_record record = {.action = FILE_READ_LINK};
    long result = marked_call(SYS_readlinkat, folder_fd, (long)path, (long)buffer, (long)size, 0);
    /* With a sound size, this says that the file is no link. */
    if (result == -EINVAL)
        return shortcut_locate(&shortcut, folder_fd, path)
                   ? shortcut_finish(&shortcut, record, path, result)
                   : DECLINED;
    return record_look(&shortcut, record, folder_fd, path, result);
}

EXPORT ssize_t readlink(const char *path, char *buffer, size_t size)
{
    ssize_t result = read_link_by_shortcut(WRAPPED_readlink, AT_FDCWD, path, buffer, size);
    return result != DECLINED ? result : NEXT(readlink)(path, buffer, size);
}

EXPORT ssize_t readlinkat(int folder_fd, const char *path, char *buffer, size_t size)
{
    ssize_t result = read_link_by_shortcut(WRAPPED_readlinkat, folder_fd, path, buffer, size);
    return result != DECLINED ? result : NEXT(readlinkat)(folder_fd, path, buffer, size);
}

/* The keeper hears of every exec that succeeds, so only a failure is recorded here. */
EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    struct shortcut shortcut;
    long result = DECLINED;
    if (shortcut_is_possible(WRAPPED_execve)) {
        long failure =
            marked_call(SYS_execve, (long)path, (long)arguments, (long)environment, 0, 0);
        if (shortcut_begin(&shortcut, WRAPPED_execve))
            result = record_look(
                &shortcut, (struct file_record){.action = FILE_EXECUTE, .flags = FILE_FOLLOWS},
                AT_FDCWD, path, failure);
    }
    return result != DECLINED ? (int)result : NEXT(execve)(path, arguments, environment);
}
