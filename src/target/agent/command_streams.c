#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "target/agent/command.h"

/* One request at a time moves a stream's bytes, and only that one closes its pipe. */
static struct pipe_end {
    int fd;
    int ending_fd; /* readable once the stream is to end */
    bool is_cut;   /* atomic */
} ends[COMMAND_STREAMS];

bool command_streams_open(int theirs[COMMAND_STREAMS])
{
    for (int i = 0; i < COMMAND_STREAMS; i++) {
        int pair[2], ending_fd = eventfd(0, EFD_CLOEXEC);
        if (ending_fd < 0 || pipe2(pair, O_CLOEXEC) != 0)
            return false;
        ends[i] = (struct pipe_end){pair[i == STDIN_FILENO], ending_fd, false};
        theirs[i] = pair[i != STDIN_FILENO];
        fcntl(ends[i].fd, F_SETFL, O_NONBLOCK);
    }
    return true;
}

void command_streams_finish(void)
{
    for (int i = 0; i < COMMAND_STREAMS; i++)
        eventfd_write(ends[i].ending_fd, 1);
}

/* False if the stream is to end. */
static bool await(const struct pipe_end *end, short events)
{
    struct pollfd waits[] = {{end->fd, events, 0}, {end->ending_fd, POLLIN, 0}};
    while (end->fd >= 0 && poll(waits, 2, -1) < 0)
        continue;
    return end->fd >= 0 && !waits[1].revents;
}

static int close_end(struct pipe_end *end)
{
    if (end->fd >= 0)
        close(end->fd);
    end->fd = -1;
    return EPIPE;
}

int handle_command_input(struct request *request)
{
    struct pipe_end *end = &ends[STDIN_FILENO];
    struct cursor *bytes = &request->body;
    while (cursor_left(bytes) && await(end, POLLOUT)) {
        ssize_t count = write(end->fd, bytes->at, cursor_left(bytes));
        if (count < 0 && errno != EAGAIN)
            break;
        if (count > 0 && cursor_take(bytes, (size_t)count) && !cursor_left(bytes))
            return 0;
    }
    return close_end(end);
}

static struct pipe_end *named_output(struct request *request)
{
    return &ends[cursor_uleb(&request->body) == STDERR_FILENO ? STDERR_FILENO : STDOUT_FILENO];
}

/* Returns how much that was. */
static int send_what_waits(struct stream *stream, const struct pipe_end *end)
{
    int size = 0;
    if (ioctl(end->fd, FIONREAD, &size) != 0 || !size)
        return 0;
    size = size < COMMAND_WINDOW / 2 ? size : COMMAND_WINDOW / 2;
    stream_add_file(stream, end->fd, (uint64_t)size);
    stream_finish(stream, 0);
    pieces_flush();
    return size;
}

int handle_command_output(struct request *request)
{
    struct pipe_end *end = named_output(request);
    struct stream stream;
    stream_begin(&stream, request->call, 0, 0);
    for (int sent = 0, size; sent < COMMAND_WINDOW / 2; sent += size) {
        bool goes_on = await(end, POLLIN);
        size = __atomic_load_n(&end->is_cut, __ATOMIC_SEQ_CST) ? 0 : send_what_waits(&stream, end);
        if (!goes_on || !size)
            return close_end(end);
    }
    return 0;
}

int handle_command_cut(struct request *request)
{
    struct pipe_end *end = named_output(request);
    __atomic_store_n(&end->is_cut, true, __ATOMIC_SEQ_CST);
    eventfd_write(end->ending_fd, 1);
    return 0;
}
