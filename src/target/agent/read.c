#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/parallel.h"
#include "probe/processes.h"
#include "probe/thread_marks.h"
#include "target/agent/subject.h"

struct pids {
    int *list;
    size_t count, room;
    bool has_failed;
};

static void add_pid(void *context, int pid)
{
    struct pids *pids = context;
    if (pids->count == pids->room) {
        int *list = reallocarray(pids->list, 2 * pids->room + 256, sizeof *list);
        if ((pids->has_failed |= !list))
            return;
        pids->list = list;
        pids->room = 2 * pids->room + 256;
    }
    pids->list[pids->count++] = pid;
}

static struct pids take_pids(struct cursor *body)
{
    struct pids pids = {0};
    while (cursor_left(body))
        add_pid(&pids, (int)cursor_uleb(body));
    return pids;
}

static int read_file(int process_fd, const char *name, uint64_t most, struct stream *stream)
{
    int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno;
    int error = stream_add_file(stream, fd, most);
    close(fd);
    return error;
}

static int read_link(int process_fd, const char *name, struct stream *stream)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(process_fd, name, target, sizeof target);
    if (length < 0)
        return errno;
    stream_add(stream, target, (size_t)length);
    return 0;
}

static void add_number(void *stream, int number)
{
    stream_add_number(stream, (uint64_t)number);
}

static void add_marks(void *stream, const struct thread_marks *marks)
{
    stream_add(stream, marks, sizeof *marks);
}

static int make_reading(struct subject *subject, const char *reading, struct stream *stream)
{
    const char *name = reading + 1;
    switch ((enum agent_way)reading[0]) {
    case WAY_FILE:
        return read_file(subject->process_fd, name, UINT64_MAX, stream);
    case WAY_OPEN:
        return read_file(subject->process_fd, name, 0, stream);
    case WAY_LINK:
        return read_link(subject->process_fd, name, stream);
    case WAY_NUMBERS:
        return folder_visit_numbers(subject->process_fd, name, add_number, stream);
    case WAY_UPTIME:
        stream_add_number(stream, (uint64_t)time_since_boot());
        return 0;
    case WAY_THREAD_MARKS:
        return thread_marks_visit(subject->process_fd, add_marks, stream);
    case WAY_MAPPINGS:
        return subject_read_mappings(subject, name, stream);
    case WAY_WORDS:
        return subject_read_words(subject, stream);
    case WAY_RUNS:
        return subject_read_runs(subject, stream);
    case WAY_LITERAL_NAMES:
    case WAY_FILE_HEADS:
        return 0;
    }
    return EINVAL;
}

void subject_read(uint32_t call, int pid, const char *const *readings, size_t count,
                  struct sent_files *sent)
{
    struct stream own, literal_names, file_heads;
    struct subject subject = {
        .process_fd = pid ? process_open(pid) : open("/proc", O_PATH | O_CLOEXEC),
        .sent = sent,
    };
    for (size_t i = 0; i < count; i++) {
        if (*readings[i] == WAY_LITERAL_NAMES)
            stream_begin(subject.literal_names = &literal_names, call, pid, i);
        if (*readings[i] == WAY_FILE_HEADS)
            stream_begin(subject.file_heads = &file_heads, call, pid, i);
    }
    for (size_t i = 0; i < count; i++) {
        stream_begin(&own, call, pid, i);
        int error = subject.process_fd < 0 ? ESRCH : make_reading(&subject, readings[i], &own);
        stream_finish(*readings[i] == WAY_LITERAL_NAMES ? &literal_names
                      : *readings[i] == WAY_FILE_HEADS  ? &file_heads
                                                        : &own,
                      error);
    }
    free(subject.mappings);
    if (subject.process_fd >= 0)
        close(subject.process_fd);
}

struct survey {
    uint32_t call;
    const char *readings[AGENT_MOST_READINGS];
    size_t count;
    struct pids pids;
    struct sent_files sent;
};

static void read_one(void *context, size_t index)
{
    struct survey *survey = context;
    subject_read(survey->call, survey->pids.list[index], survey->readings, survey->count,
                 &survey->sent);
}

int handle_read(struct request *request)
{
    struct survey survey = {.call = request->call,
                            .count = cursor_uleb(&request->body),
                            .sent.lock = PTHREAD_MUTEX_INITIALIZER};
    if (survey.count > AGENT_MOST_READINGS)
        return E2BIG;
    for (size_t i = 0; i < survey.count; i++)
        survey.readings[i] = cursor_string(&request->body);
    survey.pids = take_pids(&request->body);
    int error =
        survey.pids.count ? 0 : folder_visit_numbers(AT_FDCWD, "/proc", add_pid, &survey.pids);
    parallel_for(survey.pids.count, read_one, &survey);
    sent_files_clear(&survey.sent);
    free(survey.pids.list);
    return survey.pids.has_failed ? ENOMEM : error;
}

int handle_match_spaces(struct request *request)
{
    struct pids pids = take_pids(&request->body);
    size_t *first = pids.has_failed ? NULL : calloc(pids.count + 1, sizeof *first);
    int error = first ? 0 : ENOMEM;
    struct stream stream;
    stream_begin(&stream, request->call, 0, 0);
    if (first)
        spaces_match(pids.list, pids.count, first);
    for (size_t i = 0; first && i < pids.count; i++)
        stream_add_number(&stream, first[i]);
    stream_finish(&stream, 0);
    free(first);
    free(pids.list);
    return error;
}
