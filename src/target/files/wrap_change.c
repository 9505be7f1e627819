#include "target/files/wrap_change.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static bool begin_with_look(struct shortcut *shortcut, enum wrapped function, int folder_fd,
                            const char *path, struct file_record *record, struct stat *status)
{
    if (!shortcut_begin(shortcut, function))
        return false;
    int error = file_look(folder_fd, path, record->flags & FILE_FOLLOWS, record->sights, status);
    if (path_was_read(-error) && *path)
        return shortcut_locate(shortcut, folder_fd, path);
    shortcut_abandon(shortcut);
    return false;
}

int open_by_shortcut(enum wrapped function, int folder_fd, const char *path, int flags, int mode)
{
    struct shortcut shortcut;
    struct file_record record = file_record_of_open((unsigned)flags);
    struct stat status;
    if (!begin_with_look(&shortcut, function, folder_fd, path, &record, &status))
        return DECLINED;
    /* A FIFO or a device may block, and libc's open can be cancelled meanwhile. */
    if (record.sights[0].type == FILE_TYPE_OTHER && status.st_rdev != makedev(1, 3)) {
        shortcut_abandon(&shortcut);
        return DECLINED;
    }
    return (int)shortcut_finish(&shortcut, record, path,
                                marked_call(SYS_openat, folder_fd, (long)path, flags, mode, 0));
}

static bool takes_mode(int flags)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

#define OPEN(function, folder_fd, ...)                                                             \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    int mode = takes_mode(flags) ? va_arg(rest, int) : 0;                                          \
    va_end(rest);                                                                                  \
    int fd = open_by_shortcut(WRAPPED_##function, folder_fd, path, flags, mode);                   \
    return fd != DECLINED ? fd : NEXT(function)(__VA_ARGS__, flags, mode)

/* _FORTIFY_SOURCE calls these where it sees no mode. libc's own abort if one is needed. */
#define CHECKED_OPEN(function, folder_fd, ...)                                                     \
    int fd = takes_mode(flags) ? DECLINED                                                          \
                               : open_by_shortcut(WRAPPED_##function, folder_fd, path, flags, 0);  \
    return fd != DECLINED ? fd : NEXT(function)(__VA_ARGS__, flags)

#define WRAP_OPENS(bits)                                                                           \
    EXPORT int open##bits(const char *path, int flags, ...)                                        \
    {                                                                                              \
        OPEN(open##bits, AT_FDCWD, path);                                                          \
    }                                                                                              \
    EXPORT int openat##bits(int folder_fd, const char *path, int flags, ...)                       \
    {                                                                                              \
        OPEN(openat##bits, folder_fd, folder_fd, path);                                            \
    }                                                                                              \
    EXPORT int __open##bits##_2(const char *path, int flags)                                       \
    {                                                                                              \
        CHECKED_OPEN(__open##bits##_2, AT_FDCWD, path);                                            \
    }                                                                                              \
    EXPORT int __openat##bits##_2(int folder_fd, const char *path, int flags)                      \
    {                                                                                              \
        CHECKED_OPEN(__openat##bits##_2, folder_fd, folder_fd, path);                              \
    }                                                                                              \
    EXPORT FILE *fopen##bits(const char *path, const char *mode)                                   \
    {                                                                                              \
        return open_stream(WRAPPED_fopen##bits, path, mode);                                       \
    }

/* Only for plain reading and writing, where fdopen gives the same stream. */
static FILE *open_stream(enum wrapped function, const char *path, const char *mode)
{
    int fd = DECLINED;
    if ((*mode == 'r' || *mode == 'w') && !mode[1 + strspn(mode + 1, "be")])
        fd = open_by_shortcut(function, AT_FDCWD, path,
                              (*mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC) |
                                  (strchr(mode, 'e') ? O_CLOEXEC : 0),
                              0666);
    if (fd == DECLINED)
        return ((__typeof__(&fopen))next_function(function))(path, mode);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);
    if (fd >= 0 && !stream)
        marked_call(SYS_close, fd, 0, 0, 0, 0);
    return stream;
}

WRAP_OPENS()
WRAP_OPENS(64)

static int remove_by_shortcut(enum wrapped function, int folder_fd, const char *path, int flags)
{
    struct shortcut shortcut;
    struct file_record record = {.action = FILE_REMOVE};
    struct stat status;
    if (!begin_with_look(&shortcut, function, folder_fd, path, &record, &status))
        return DECLINED;
    /* The keeper lets the recorder catch up before a link goes, and knows when a directory does. */
    if (record.sights[0].type == FILE_TYPE_SYMLINK || flags) {
        shortcut_abandon(&shortcut);
        return DECLINED;
    }
    return (int)shortcut_finish(&shortcut, record, path,
                                marked_call(SYS_unlinkat, folder_fd, (long)path, 0, 0, 0));
}

EXPORT int unlink(const char *path)
{
    int result = remove_by_shortcut(WRAPPED_unlink, AT_FDCWD, path, 0);
    return result != DECLINED ? result : NEXT(unlink)(path);
}

EXPORT int unlinkat(int folder_fd, const char *path, int flags)
{
    int result = remove_by_shortcut(WRAPPED_unlinkat, folder_fd, path, flags);
    return result != DECLINED ? result : NEXT(unlinkat)(folder_fd, path, flags);
}
