#include "waits/sampler_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 1024
};

struct task_files task_files_make(int process_fd, int tid)
{
    return (struct task_files){process_fd, tid, {-1, -1, -1}};
}

void task_files_close(struct task_files *files)
{
    for (size_t i = 0; i < TASK_FILE_COUNT; i++)
        if (files->fds[i] >= 0)
            close(files->fds[i]);
}

/* The kernel gives out the lowest free number, so that tells how many are open. */
bool descriptor_can_be_kept(int fd)
{
    return fd >= 0 && fd < sysconf(_SC_OPEN_MAX) / 2;
}

static bool read_text(struct task_files *files, enum task_file file, char text[TEXT_SIZE])
{
    static const char *const names[] = {"schedstat", "syscall", "stat"};
    int fd = files->fds[file];
    if (fd < 0) {
        snprintf(text, TEXT_SIZE, "task/%d/%s", files->tid, names[file]);
        fd = openat(files->process_fd, text, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return false;
        if (descriptor_can_be_kept(fd))
            files->fds[file] = fd;
    }
    ssize_t length = pread(fd, text, TEXT_SIZE - 1, 0);
    if (fd != files->fds[file])
        close(fd);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

/* 1520311 80417 12 */
bool task_read_counters(struct task_files *files, struct task_counters *counters)
{
    char text[TEXT_SIZE], *at = text;
    if (!read_text(files, TASK_SCHEDSTAT, text))
        return false;
    counters->running = strtoll(at, &at, 10);
    counters->runnable = strtoll(at, &at, 10);
    counters->turns = strtoll(at, &at, 10);
    return true;
}

bool task_read_stat(struct task_files *files, struct process_stat *stat)
{
    char text[TEXT_SIZE];
    return read_text(files, TASK_STAT, text) && process_stat_parse(text, stat);
}

bool task_read_status(const struct task_files *files, struct process_status *status)
{
    g_autofree char *name = g_strdup_printf("task/%d/status", files->tid);
    g_autofree char *text = process_read(files->process_fd, name, NULL);
    return text && process_status_parse(text, status);
}

/* "202 0x55 0x80 0x2 0x0 0x0 0x0 0x7f21e9c0 0x7f21f0d6", "-1 0x7f21e9c0 0x7f21f0d6" or "running" */
enum task_answer task_read_call(struct task_files *files, struct task_call *call)
{
    char text[TEXT_SIZE], *at;
    if (!read_text(files, TASK_SYSCALL, text))
        return errno == EACCES || errno == EPERM ? TASK_REFUSED : TASK_NOT_BLOCKED;
    *call = (struct task_call){.number = strtoll(text, &at, 10)};
    if (at == text)
        return TASK_NOT_BLOCKED;
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return TASK_BLOCKED;
}
