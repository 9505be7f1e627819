#include "jobs/remote_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "probe/supervisor.h"
#include "wire/command.h"

struct relayed {
    struct remote_streams *streams;
    int fd;
    int failure; /* the errno of a write */
    GThread *thread;
};

struct remote_streams {
    struct link *link;
    int ending_fd;
    struct relayed relayed[COMMAND_STREAMS];
    GThread *signaller;
    struct sigaction before[NSIG];
};

/* A handler works whichever thread it runs on, and the link has threads already. */
static int signal_pipe[2] = {-1, -1};

/* A terminal signals the whole group. */
static void keep_signal(int signal, siginfo_t *details, void *context G_GNUC_UNUSED)
{
    int cause = errno;
    uint8_t message[] = {(uint8_t)signal, details->si_code == SI_KERNEL && signal != SIGALRM};
    G_GNUC_UNUSED ssize_t size = write(signal_pipe[1], message, sizeof message);
    errno = cause;
}

/* If we were started without one, the number may be that of a file of our own by now. */
static bool is_inherited(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

bool remote_streams_are_merged(void)
{
    struct stat output, errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

struct remote_streams *remote_streams_new(struct link *link, GError **error)
{
    int ending_fd = -1;
    if ((signal_pipe[0] < 0 && pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0) ||
        (ending_fd = eventfd(0, EFD_CLOEXEC)) < 0) {
        fail_errno(error, "cannot relay the command's streams");
        return NULL;
    }
    struct remote_streams *streams = g_new0(struct remote_streams, 1);
    streams->link = link;
    streams->ending_fd = ending_fd;
    const struct sigaction keep = {.sa_sigaction = keep_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
    for (const int *at = supervisor_signals; *at; at++) {
        sigaction(*at, NULL, &streams->before[*at]);
        if (streams->before[*at].sa_handler != SIG_IGN)
            sigaction(*at, &keep, NULL);
    }
    return streams;
}

/* False at the end. */
static bool await_bytes(const struct remote_streams *streams, int fd)
{
    struct pollfd waits[] = {{fd, POLLIN, 0}, {streams->ending_fd, POLLIN, 0}};
    while (poll(waits, G_N_ELEMENTS(waits), -1) < 0)
        continue;
    return !waits[1].revents;
}

static int tell(struct link *link, enum agent_request request, const GByteArray *body)
{
    return link_call(link, &(struct call){.request = request, .body = body, .most_bytes = 64});
}

static void *relay_signals(void *context)
{
    const struct remote_streams *streams = context;
    g_autoptr(GByteArray) body = g_byte_array_set_size(g_byte_array_new(), 2);
    while (await_bytes(streams, signal_pipe[0]))
        if (read(signal_pipe[0], body->data, body->len) == body->len)
            tell(streams->link, AGENT_COMMAND_SIGNAL, body);
    return NULL;
}

static void block_signal(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

/* Takes all that is there, so that a round trip carries much. False at its end. */
static bool read_input(GByteArray *bytes)
{
    g_byte_array_set_size(bytes, COMMAND_WINDOW);
    size_t size = 0;
    ssize_t count;
    do {
        count = read(STDIN_FILENO, bytes->data + size, bytes->len - size);
        size += (size_t)MAX(count, 0);
    } while (count > 0 && size < bytes->len &&
             poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0);
    bytes->len = size;
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static void *relay_input(void *context)
{
    const struct remote_streams *streams = ((struct relayed *)context)->streams;
    /* In the background, reading the terminal then fails and does not stop us. */
    block_signal(SIGTTIN);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (bool goes_on = is_inherited(STDIN_FILENO);
         goes_on && await_bytes(streams, STDIN_FILENO);) {
        goes_on = read_input(bytes);
        if (bytes->len && tell(streams->link, AGENT_COMMAND_INPUT, bytes) != 0)
            return NULL;
    }
    tell(streams->link, AGENT_COMMAND_INPUT, NULL);
    return NULL;
}

static GByteArray *body_naming(const struct relayed *output)
{
    GByteArray *body = g_byte_array_new();
    body_add_number(body, (uint64_t)output->fd);
    return body;
}

static bool write_output(void *context, const struct piece *piece)
{
    struct relayed *output = context;
    for (struct cursor bytes = piece->bytes; cursor_left(&bytes) && !output->failure;) {
        ssize_t count = is_inherited(output->fd) ? write(output->fd, bytes.at, cursor_left(&bytes))
                                                 : (errno = EPIPE, -1);
        if (count >= 0) {
            cursor_take(&bytes, (size_t)count);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){output->fd, POLLOUT, 0}, 1, -1);
        } else {
            output->failure = errno;
            g_autoptr(GByteArray) body = body_naming(output);
            tell(output->streams->link, AGENT_COMMAND_CUT, body);
        }
    }
    return true;
}

/* The next window is asked for only when this one is written, so a slow reader slows the command.
 */
static void *relay_output(void *context)
{
    struct relayed *output = context;
    block_signal(SIGPIPE);
    g_autoptr(GByteArray) body = body_naming(output);
    /* At worst each byte has a header. */
    const struct call call = {AGENT_COMMAND_OUTPUT, body,
                              COMMAND_WINDOW * (1 + sizeof(struct agent_header)), write_output,
                              output};
    while (link_call(output->streams->link, &call) == 0)
        continue;
    return NULL;
}

void remote_streams_start(struct remote_streams *streams)
{
    streams->signaller = g_thread_new("signals", relay_signals, streams);
    for (int fd = 0; fd < COMMAND_STREAMS; fd++) {
        struct relayed *relayed = &streams->relayed[fd];
        *relayed = (struct relayed){.streams = streams, .fd = fd};
        relayed->thread = g_thread_new("stream", fd ? relay_output : relay_input, relayed);
    }
}

gboolean remote_streams_end(struct remote_streams *streams, GError **error)
{
    for (const int *at = supervisor_signals; *at; at++)
        sigaction(*at, &streams->before[*at], NULL);
    eventfd_write(streams->ending_fd, 1);
    g_clear_pointer(&streams->signaller, g_thread_join);
    int failure = 0;
    for (struct relayed *at = streams->relayed; at < streams->relayed + COMMAND_STREAMS; at++) {
        g_clear_pointer(&at->thread, g_thread_join);
        failure = at->failure && at->failure != EPIPE ? at->failure : failure;
    }
    close(streams->ending_fd);
    g_free(streams);
    errno = failure;
    return !failure || fail_errno(error, "cannot write the command's output");
}
