/*
 * gcc calls realpath for every header that it looks for, and glibc's makes a call of its own for
 * each component. This handles the usual cases: all of the path is there, or a part of it is
 * missing.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "target/files/wrap_change.h"

#define MOST_LINKS 16

struct resolution {
    char done[PATH_MAX]; /* without a slash at its end, so "" for the root */
    size_t length;
    char rest[PATH_MAX]; /* what is left starts at `next`, and ends with the buffer */
    char *next;
};

/* Puts the link's text before what is left. */
static bool follow(struct resolution *at, size_t parent_length)
{
    size_t room = (size_t)(at->next - at->rest);
    long length =
        marked_call(SYS_readlinkat, AT_FDCWD, (long)at->done, (long)at->rest, (long)room, 0);
    if (length <= 0 || (size_t)length == room)
        return false;
    at->next = memmove(at->next - length, at->rest, length);
    at->length = *at->next == '/' ? 0 : parent_length;
    return true;
}

/* Returns 0, ENOENT with `done` up to what is missing, or DECLINED. */
static int resolve(struct resolution *at)
{
    for (int links = 0; *(at->next += strspn(at->next, "/"));) {
        const char *name = at->next;
        size_t length = strcspn(name, "/"), parent_length = at->length;
        at->next += length;
        if (length <= 2 && strncmp(name, "..", length) == 0) {
            while (length == 2 && at->length && at->done[--at->length] != '/')
                continue;
            continue;
        }
        if (at->length + length + 2 > PATH_MAX)
            return DECLINED;
        at->done[at->length] = '/';
        *(char *)mempcpy(at->done + at->length + 1, name, length) = '\0';
        at->length += length + 1;
        struct stat status;
        long result = marked_call(SYS_newfstatat, AT_FDCWD, (long)at->done, (long)&status,
                                  AT_SYMLINK_NOFOLLOW, 0);
        if (result)
            return result == -ENOENT ? ENOENT : DECLINED;
        if (S_ISLNK(status.st_mode) ? ++links > MOST_LINKS || !follow(at, parent_length)
                                    : *at->next && !S_ISDIR(status.st_mode))
            return DECLINED;
    }
    return 0;
}

/* False if the call is to be left to libc. */
static bool resolve_by_shortcut(enum wrapped function, const char *path, char *buffer,
                                char **result)
{
    struct shortcut shortcut;
    size_t length = path ? strnlen(path, PATH_MAX) : 0;
    if (!length || length >= PATH_MAX / 2 || !shortcut_begin(&shortcut, function) ||
        !shortcut.lane || !shortcut_locate(&shortcut, AT_FDCWD, path))
        return false;
    struct resolution at;
    at.length = shortcut.base_length > 1 ? shortcut.base_length : 0;
    memcpy(at.done, shortcut.base, at.length);
    at.next = memcpy(at.rest + PATH_MAX - length - 1, path, length + 1);
    int error = resolve(&at);
    if (error == DECLINED) {
        shortcut_abandon(&shortcut);
        return false;
    }
    shortcut_finish(&shortcut, (struct file_record){.action = FILE_PROBE, .flags = FILE_FOLLOWS},
                    path, -error);
    if (!at.length)
        at.done[at.length++] = '/';
    at.done[at.length] = '\0';
    /* glibc leaves the missing part in the caller's buffer. */
    if (buffer)
        memcpy(buffer, at.done, at.length + 1);
    *result = error ? NULL : buffer ?: strdup(at.done);
    return true;
}

EXPORT char *realpath(const char *path, char *buffer)
{
    char *result;
    return resolve_by_shortcut(WRAPPED_realpath, path, buffer, &result)
               ? result
               : NEXT(realpath)(path, buffer);
}

EXPORT char *checked_realpath(const char *path, char *buffer,
                              size_t size) __asm__("__realpath_chk");
EXPORT char *checked_realpath(const char *path, char *buffer, size_t size)
{
    char *result;
    if (size >= PATH_MAX && resolve_by_shortcut(WRAPPED___realpath_chk, path, buffer, &result))
        return result;
    return ((__typeof__(&checked_realpath))next_function(WRAPPED___realpath_chk))(path, buffer,
                                                                                  size);
}
