#include "machine/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

int process_open(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

char *process_read(int process_fd, const char *name, size_t *size)
{
    int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    char buffer[16384];
    ssize_t count;
    while ((count = read(fd, buffer, sizeof buffer)) > 0)
        g_string_append_len(text, buffer, count);
    close(fd);
    if (size)
        *size = text->len;
    return g_string_free(text, count < 0);
}

char **process_read_list(int process_fd, const char *name)
{
    size_t size = 0;
    g_autofree char *text = process_read(process_fd, name, &size);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (size_t at = 0; text && at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(list, text + at);
    return g_strv_builder_end(list);
}

char *process_read_link(int process_fd, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(process_fd, name, target, sizeof target);
    return length < 0 ? NULL : g_strndup(target, length);
}

/* 1234 (a) S 1\n() S 1 1234 …: the name may hold anything, so it ends at the last parenthesis. */
bool process_stat_parse(const char *text, struct process_stat *stat)
{
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || close < open)
        return false;
    g_strlcpy(stat->name, open + 1, MIN((size_t)(close - open), sizeof stat->name));
    return sscanf(close + 1,
                  " %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                  "%" SCNu64,
                  &stat->state, &stat->parent_pid, &stat->start_ticks) == 3;
}

bool process_read_stat(int process_fd, struct process_stat *stat)
{
    g_autofree char *text = process_read(process_fd, "stat", NULL);
    return text && process_stat_parse(text, stat);
}
