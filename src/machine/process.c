#include "machine/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "machine/remote/process.h"
#include "profile/metric.h"

static char *read_remote(int process_fd, enum agent_way way, const char *name, size_t *size)
{
    GBytes *bytes = remote_process_read(process_fd, way, name);
    if (!bytes)
        return NULL;
    GByteArray *text = g_bytes_unref_to_array(bytes);
    if (size)
        *size = text->len;
    return (char *)g_byte_array_free(g_byte_array_append(text, (const guint8 *)"", 1), FALSE);
}

char *process_read(int process_fd, const char *name, size_t *size)
{
    if (process_is_remote(process_fd))
        return read_remote(process_fd, WAY_FILE, name, size);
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
        *size = count < 0 ? 0 : text->len;
    return g_string_free(text, count < 0);
}

char *process_read_thread(int process_fd, int tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);
    return process_read(process_fd, path, NULL);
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
    if (process_is_remote(process_fd))
        return read_remote(process_fd, WAY_LINK, name, NULL);
    char target[PATH_MAX];
    ssize_t length = readlinkat(process_fd, name, target, sizeof target);
    return length < 0 ? NULL : g_strndup(target, length);
}

/* The numbers that proc_pid_stat(5) gives to the fields. */
enum stat_field {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_CHILDREN_USER_TICKS = 16,
    STAT_CHILDREN_SYSTEM_TICKS = 17,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_VM = 23,
    STAT_CODE_START = 26,
    STAT_STACK_START = 28,
};

#define PF_KTHREAD 0x00200000

/* 1234 (a) S 1\n() S 1 1234 …: the name may hold anything, so it ends at the last parenthesis. */
bool process_stat_parse(const char *text, struct process_stat *stat)
{
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;
    int64_t values[STAT_STACK_START + 1];
    const char *at = close + strlen(") S");
    for (enum stat_field field = STAT_PARENT; field <= STAT_STACK_START; field++) {
        char *end;
        values[field] = strtoll(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    *stat = (struct process_stat){
        .state = close[2],
        .parent_pid = (int)values[STAT_PARENT],
        .is_kernel_thread = values[STAT_FLAGS] & PF_KTHREAD,
        .minor_faults = values[STAT_MINOR_FAULTS],
        .major_faults = values[STAT_MAJOR_FAULTS],
        .threads = values[STAT_THREADS],
        .cpu_ticks = metric_add(values[STAT_USER_TICKS], values[STAT_SYSTEM_TICKS]),
        .children_ticks =
            metric_add(values[STAT_CHILDREN_USER_TICKS], values[STAT_CHILDREN_SYSTEM_TICKS]),
        .start_ticks = (uint64_t)values[STAT_START],
        .vm = values[STAT_VM],
        .stack_start = (uint64_t)values[STAT_STACK_START],
        .code_start = (uint64_t)values[STAT_CODE_START],
    };
    g_strlcpy(stat->name, open + 1, MIN((size_t)(close - open), sizeof stat->name));
    return true;
}

bool process_read_stat(int process_fd, struct process_stat *stat)
{
    g_autofree char *text = process_read(process_fd, "stat", NULL);
    return text && process_stat_parse(text, stat);
}

static void add_number(void *numbers, int number)
{
    g_array_append_val(numbers, number);
}

GArray *process_list_numbers(int process_fd, const char *folder)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int));
    if (!process_is_remote(process_fd)) {
        folder_visit_numbers(process_fd, folder, add_number, numbers);
        return numbers;
    }
    size_t size = 0;
    g_autofree char *bytes = read_remote(process_fd, WAY_NUMBERS, folder, &size);
    for (struct cursor cursor = cursor_over(bytes ?: "", size); cursor_left(&cursor);)
        add_number(numbers, (int)(cursor_uleb(&cursor) & INT_MAX) ?: 1);
    return numbers;
}

int process_try_opening(int process_fd, const char *name)
{
    if (process_is_remote(process_fd)) {
        g_autoptr(GBytes) nothing = remote_process_read(process_fd, WAY_OPEN, name);
        return nothing ? 0 : errno;
    }
    int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? errno : close(fd);
}

int64_t process_read_clock(int process_fd)
{
    if (!process_is_remote(process_fd))
        return time_since_boot();
    size_t size = 0;
    g_autofree char *bytes = read_remote(process_fd, WAY_UPTIME, "", &size);
    struct cursor cursor = cursor_over(bytes ?: "", size);
    return (int64_t)(cursor_uleb(&cursor) & INT64_MAX);
}

GArray *process_threads(int process_fd)
{
    return process_list_numbers(process_fd, "task");
}

void process_add_children(int process_fd, int tid, GArray *pids)
{
    g_autofree char *list = process_read_thread(process_fd, tid, "children");
    char *at = list;
    for (int child; at && (child = (int)strtol(at, &at, 10)) > 0;)
        g_array_append_val(pids, child);
}

int process_open_living_thread(int process_fd)
{
    g_autoptr(GArray) threads = process_threads(process_fd);
    for (size_t i = 0; i < threads->len; i++) {
        int tid = g_array_index(threads, int, i),
            fd = machine_open_process(process_machine(process_fd), tid);
        if (fd < 0)
            continue;
        /* Asking the process, after the open, shows that the tid was not used again. */
        g_autofree char *text = process_read_thread(process_fd, tid, "stat");
        struct process_stat stat;
        if (text && process_stat_parse(text, &stat) && stat.vm)
            return fd;
        process_close(fd);
    }
    return -1;
}

char *thread_describe(int tid, const char *name)
{
    return g_strdup_printf("thread %d (%s)", tid, name);
}

char *process_describe_thread(int process_fd, int tid)
{
    g_autofree char *name = process_read_thread(process_fd, tid, "comm");
    if (name && *name)
        name[strlen(name) - 1] = '\0';
    return thread_describe(tid, name ?: "");
}
