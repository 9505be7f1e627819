#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "probe/processes.h"
#include "target/agent/held_files.h"
#include "target/agent/subject.h"

static struct agent_file describe(int fd, const struct mapped_place *place)
{
    struct stat status = {0};
    if (fd >= 0)
        fstat(fd, &status);
    return (struct agent_file){place->device, place->inode, (uint64_t)status.st_size,
                               (uint64_t)(status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec)};
}

static int compare_files(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct agent_file, size));
}

void sent_files_clear(struct sent_files *sent)
{
    tdestroy(sent->tree, free);
}

static bool was_sent(struct sent_files *sent, const struct agent_file *file)
{
    pthread_mutex_lock(&sent->lock);
    bool found = tfind(file, &sent->tree, compare_files) != NULL;
    pthread_mutex_unlock(&sent->lock);
    return found;
}

static void note_sent(struct sent_files *sent, const struct agent_file *file)
{
    struct agent_file *copy = malloc(sizeof *copy), **kept = NULL;
    pthread_mutex_lock(&sent->lock);
    if (copy)
        kept = tsearch(memcpy(copy, file, sizeof *copy), &sent->tree, compare_files);
    if (!kept || *kept != copy)
        free(copy);
    pthread_mutex_unlock(&sent->lock);
}

/* What one process cannot open another may, so a failure is not remembered. */
void subject_add_file_head(const struct subject *subject, const struct mapped_place *place)
{
    struct agent_file file = describe(-1, place);
    if (was_sent(subject->sent, &file))
        return;
    int fd = mapped_place_open(subject->process_fd, place);
    char head[AGENT_HEAD_SIZE];
    ssize_t size = 0;
    if (fd >= 0) {
        file = describe(fd, place);
        size = pread(fd, head, sizeof head, 0);
        close(fd);
        note_sent(subject->sent, &file);
    }
    if (size < SELFMAG || memcmp(head, ELFMAG, SELFMAG) != 0)
        size = 0;
    stream_add(subject->file_heads, &file, sizeof file);
    stream_add_number(subject->file_heads, (uint64_t)size);
    stream_add(subject->file_heads, head, (size_t)size);
}

/* The workstation checks the build id. */
static int open_by_name(int process_fd, const char *name)
{
    char in_root[PATH_MAX];
    snprintf(in_root, sizeof in_root, "root/%s", name);
    struct stat status;
    int fd = file_open_located(openat(process_fd, in_root, O_PATH | O_CLOEXEC), &status);
    return fd >= 0 ? fd : file_open_located(open(name, O_PATH | O_CLOEXEC), &status);
}

int handle_fetch(struct request *request)
{
    struct cursor *body = &request->body;
    int process_fd = process_open((int)cursor_uleb(body));
    struct mapped_place place;
    place.start = cursor_uleb(body);
    place.end = cursor_uleb(body);
    place.device = cursor_uleb(body);
    place.inode = cursor_uleb(body);
    place.name = cursor_string(body);
    uint64_t changed = 0;
    int fd = place.start && !place.end ? held_file_open(place.start, &changed)
             : place.device            ? mapped_place_open(process_fd, &place)
                                       : open_by_name(process_fd, place.name);
    if (process_fd >= 0)
        close(process_fd);
    if (fd < 0)
        return ENOENT;
    struct agent_file file = describe(fd, &place);
    file.changed = changed ?: file.changed;
    piece_send((struct agent_header){.size = sizeof file, .call = request->call}, &file);
    struct stream stream;
    stream_begin(&stream, request->call, 0, 1);
    uint64_t wanted = cursor_uleb(body);
    int error = stream_add_file(&stream, fd, wanted < file.size ? wanted : file.size);
    stream_finish(&stream, 0);
    close(fd);
    return error;
}
