/* Directory streams. glibc reads them with calls of its own, which would each stop in the keeper.
 */
#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "target/files/wrap_change.h"

/* glibc's DIR, as it has been since 2.18. `looks_right` checks that. */
struct stream {
    int fd, lock;
    size_t allocation, size, offset;
    off_t position;
    int error;
    _Alignas(16) char data[];
};

EXPORT DIR *opendir(const char *path)
{
    int fd = open_by_shortcut(WRAPPED_opendir, AT_FDCWD, path,
                              O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, 0);
    if (fd == DECLINED)
        return NEXT(opendir)(path);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !directory)
        marked_call(SYS_close, fd, 0, 0, 0, 0);
    return directory;
}

static bool looks_right(DIR *directory)
{
    const struct stream *stream = (const struct stream *)directory;
    return stream->fd == dirfd(directory) && stream->allocation >= 8192 &&
           stream->allocation <= 1 << 20 && stream->size <= stream->allocation;
}

/* Fills a stream that is used up. Returns whether the directory is at its end. */
static bool refill(enum wrapped function, DIR *directory)
{
    struct stream *stream = (struct stream *)directory;
    struct shortcut shortcut;
    if (!shortcut_is_possible(function) || stream->offset < stream->size ||
        !looks_right(directory) || !__sync_bool_compare_and_swap(&stream->lock, 0, 1))
        return false;
    long size = -1;
    if (stream->offset >= stream->size && shortcut_begin(&shortcut, function) &&
        shortcut_locate(&shortcut, stream->fd, "")) {
        size = marked_call(SYS_getdents64, stream->fd, (long)stream->data, (long)stream->allocation,
                           0, 0);
        if (size > 0) {
            stream->size = size;
            stream->offset = 0;
        }
        if (size >= 0)
            shortcut_finish(&shortcut, (struct file_record){.action = FILE_LIST}, "", 0);
        else
            shortcut_abandon(&shortcut);
    }
    if (__atomic_exchange_n(&stream->lock, 0, __ATOMIC_RELEASE) > 1)
        marked_call(SYS_futex, (long)&stream->lock, FUTEX_WAKE_PRIVATE, 1, 0, 0);
    return size == 0;
}

EXPORT struct dirent *readdir(DIR *directory)
{
    return refill(WRAPPED_readdir, directory) ? NULL : NEXT(readdir)(directory);
}

EXPORT struct dirent64 *readdir64(DIR *directory)
{
    return refill(WRAPPED_readdir64, directory) ? NULL : NEXT(readdir64)(directory);
}
