#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

#define WAIT_FOR_WRITER 1000 /* milliseconds */

GString *file_read_small(const char *path, size_t limit, GError **error)
{
    struct stat status;
    char *bytes;
    size_t size;
    if (stat(path, &status) != 0)
        fail_errno(error, "cannot read %s", path);
    else if (!S_ISREG(status.st_mode))
        fail(error, ERROR_FAILED, "%s is not a regular file", path);
    else if ((uint64_t)status.st_size > limit)
        fail(error, ERROR_FAILED, "%s is over the limit of %zu KiB", path, limit >> 10);
    else if (g_file_get_contents(path, &bytes, &size, error)) {
        GString *content = g_string_new_len(bytes, (gssize)size);
        g_free(bytes);
        return content;
    }
    return NULL;
}

gboolean file_replace(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    return g_file_set_contents_full(target ?: path, bytes, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, error);
}

gboolean folder_make_private(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, S_IRWXU) == 0 ||
           fail_errno(error, "cannot make the folder %s", path);
}

int folder_open_above(const char *path)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    int fd = open("/", flags);
    for (char **name = names; fd >= 0 && name[0] && name[1]; name++) {
        int inner = openat(fd, *name, flags), cause = errno;
        close(fd);
        fd = inner;
        errno = cause;
    }
    return fd;
}

int file_open_stream(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0) {
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAIT_FOR_WRITER);
        fcntl(fd, F_SETFL, 0);
    }
    return fd;
}
