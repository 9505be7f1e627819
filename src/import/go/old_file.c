#include "import/go/old_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "import/go/formats.h"

enum {
    COPY_SIZE = 64 << 10
};

struct cursor old_file_read(int fd, uint64_t offset, size_t size, uint8_t *buffer)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pread(fd, buffer + done, size - done, (off_t)(offset + done)));
        if (count <= 0)
            break;
        done += (size_t)count;
    }
    memset(buffer + done, 0, OLD_SLACK);
    return cursor_over(buffer, done);
}

/* The file serves only if it is not compressed. */
static int reopen(struct input *input)
{
    const char *path = input_path(input);
    int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return -1;
    uint8_t header[GO_HEADER_SIZE + OLD_SLACK];
    old_file_read(fd, 0, GO_HEADER_SIZE, header);
    if (g_str_has_prefix((const char *)header, "go 1."))
        return fd;
    close(fd);
    return -1;
}

static bool copy_all(struct input *input, int fd)
{
    for (;;) {
        struct span bytes = input_peek(input, COPY_SIZE);
        if (!span_length(bytes))
            return true;
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.at, span_length(bytes)));
        if (count <= 0)
            return false;
        input_skip(input, (size_t)count);
    }
}

static int spool(struct input *input, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "proclens-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 && unlink(path) == 0 && lseek(fd, GO_HEADER_SIZE, SEEK_SET) > 0 &&
        copy_all(input, fd))
        return fd;
    fail_errno(error, "cannot keep a copy of %s in %s", input_name(input), g_get_tmp_dir());
    if (fd >= 0)
        close(fd);
    return -1;
}

int old_file_open(struct input *input, GError **error)
{
    int fd = reopen(input);
    return fd >= 0 ? fd : spool(input, error);
}
