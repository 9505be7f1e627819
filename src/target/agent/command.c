#include "target/agent/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "probe/processes.h"
#include "probe/supervisor.h"

static struct supervisor supervisor;
static char **environment;
static bool waits_for_all;

void command_set_environment(char **chosen)
{
    environment = chosen;
}

static int send_complaint(const struct request *request, enum start_outcome outcome,
                          const struct complaint *complaint)
{
    uint32_t size = (uint32_t)strlen(complaint->text) + 1;
    piece_send((struct agent_header){size, request->call, outcome, 0, 0}, complaint->text);
    return 0;
}

/* One block, with the strings after the list. */
static char **copy_words(struct cursor text)
{
    size_t count = 0, size = cursor_left(&text);
    for (struct cursor rest = text; cursor_left(&rest); count++)
        cursor_string(&rest);
    char **words = count ? calloc(1, (count + 1) * sizeof *words + size) : NULL;
    if (!words)
        return NULL;
    text = cursor_over(memcpy(words + count + 1, text.at, size), size);
    for (size_t i = 0; i < count; i++)
        words[i] = (char *)cursor_string(&text);
    return words;
}

/* The script that started us leaves one open. */
static void keep_from_command(void *context __attribute__((unused)), int fd)
{
    if (fd > STDERR_FILENO)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
}

/* It runs on the main thread, which orphans go to as well, so that one list has all children. */
int handle_command_prepare(struct request *request)
{
    uint64_t flags = cursor_uleb(&request->body);
    int theirs[COMMAND_STREAMS];
    if (supervisor.words)
        return EBUSY;
    if (!(supervisor.words = copy_words(request->body)) || !command_streams_open(theirs))
        return errno;
    static int streams[COMMAND_STREAMS];
    memcpy(streams, theirs, sizeof streams);
    if (flags & COMMAND_MERGES_OUTPUT)
        streams[STDERR_FILENO] = streams[STDOUT_FILENO];
    waits_for_all = flags & COMMAND_WAITS_FOR_ALL;
    supervisor.inheritance.streams = streams;
    supervisor.inheritance.quiet = flags & COMMAND_IS_QUIET;
    folder_visit_numbers(AT_FDCWD, "/proc/self/fd", keep_from_command, NULL);
    struct complaint complaint;
    bool is_prepared = supervisor_prepare(&supervisor, environment ?: environ, &complaint);
    for (size_t i = 0; i < COMMAND_STREAMS; i++)
        close(theirs[i]);
    if (!is_prepared)
        return send_complaint(request, START_FAILED, &complaint);
    struct stream stream;
    stream_begin(&stream, request->call, START_DONE, 0);
    stream_add_number(&stream, (uint64_t)supervisor.launch.pid);
    stream_finish(&stream, 0);
    return 0;
}

int handle_command_release(struct request *request)
{
    struct complaint complaint;
    enum start_outcome outcome = supervisor_release(&supervisor, &complaint);
    return outcome ? send_complaint(request, outcome, &complaint) : 0;
}

struct lingering {
    struct progress progress;
    uint32_t call;
};

static void tell_of_lingering(struct progress *progress, const char *task, size_t done,
                              size_t total)
{
    (void)task, (void)done, (void)total;
    uint32_t call = ((struct lingering *)progress)->call;
    piece_send((struct agent_header){.call = call, .part = COMMAND_LINGERS}, NULL);
    pieces_flush();
}

int handle_command_wait(struct request *request)
{
    supervisor_wait(&supervisor);
    uint32_t status = (uint32_t)supervisor.wait_status;
    piece_send((struct agent_header){0, request->call, status, COMMAND_ENDED, 0}, NULL);
    struct lingering lingering = {{tell_of_lingering}, request->call};
    struct complaint rest;
    if (!supervisor_wait_for_rest(&supervisor, waits_for_all, &lingering.progress, &rest)) {
        uint32_t size = (uint32_t)strlen(rest.text) + 1;
        piece_send((struct agent_header){size, request->call, 0, COMMAND_OUTLIVED, 0}, rest.text);
    }
    command_streams_finish();
    return 0;
}

int handle_command_signal(struct request *request)
{
    int signal = (int)cursor_uleb(&request->body);
    supervisor_signal(&supervisor, signal, cursor_uleb(&request->body));
    return 0;
}
