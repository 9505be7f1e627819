#include "machine/remote/process.h"

#include <errno.h>
#include <unistd.h>

#include "machine/process.h"

struct remote_process {
    struct machine *machine;
    int pid;
    uint64_t start_ticks; /* tells it from a later process with its pid */
};

static GMutex lock;
static GHashTable *processes; /* by descriptor */
static unsigned last_number;

static int add(struct remote_process process)
{
    process.machine = machine_ref(process.machine);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    processes = processes ?: g_hash_table_new(NULL, NULL);
    int fd;
    do
        fd = FIRST_REMOTE_FD + (int)(last_number++ % FIRST_REMOTE_FD);
    while (g_hash_table_contains(processes, GINT_TO_POINTER(fd)));
    g_hash_table_insert(processes, GINT_TO_POINTER(fd), g_memdup2(&process, sizeof process));
    return fd;
}

static struct remote_process *look_up(int process_fd)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return g_hash_table_lookup(processes, GINT_TO_POINTER(process_fd));
}

void process_close(int process_fd)
{
    int cause = errno;
    if (process_is_remote(process_fd)) {
        g_autofree struct remote_process *process = look_up(process_fd);
        g_mutex_lock(&lock);
        g_hash_table_remove(processes, GINT_TO_POINTER(process_fd));
        g_mutex_unlock(&lock);
        machine_free(process->machine);
    } else if (process_fd >= 0) {
        close(process_fd);
    }
    errno = cause;
}

struct machine *process_machine(int process_fd)
{
    return process_is_remote(process_fd) ? look_up(process_fd)->machine : machine_here();
}

int remote_process_pid(int process_fd)
{
    return look_up(process_fd)->pid;
}

/* Sets `machine` to a new reference. False if the process is gone. */
static bool read_ahead(struct remote_process *process, const char *const *readings)
{
    process->machine = machine_read_one_ahead(process->machine, process->pid, readings);
    struct cursor bytes;
    if (!process->pid)
        return true;
    if (readout_find(machine_readout(process->machine), process->pid, READ_STAT, &bytes) != 0)
        return false;
    g_autofree char *text = g_strndup((const char *)bytes.at, cursor_left(&bytes));
    struct process_stat stat;
    if (!text || !process_stat_parse(text, &stat))
        return false;
    process->start_ticks = stat.start_ticks;
    return true;
}

int remote_process_open(struct machine *machine, int pid)
{
    struct remote_process process = {machine, pid, 0};
    if (!pid)
        return add(process);
    bool exists = read_ahead(&process, (const char *[]){NULL});
    machine_free(process.machine);
    process.machine = machine;
    return exists ? add(process) : -1;
}

int remote_process_with(int process_fd, const char *const *readings)
{
    if (!process_is_remote(process_fd))
        return -1;
    const struct remote_process *before = look_up(process_fd);
    struct remote_process now = *before;
    int fd = read_ahead(&now, readings) && now.start_ticks == before->start_ticks ? add(now) : -1;
    machine_free(now.machine);
    return fd;
}

bool remote_process_find(int process_fd, const char *reading, struct cursor *bytes)
{
    const struct remote_process *process = process_fd < 0 ? NULL : look_up(process_fd);
    int cause = process
                    ? readout_find(machine_readout(process->machine), process->pid, reading, bytes)
                    : ESRCH;
    errno = cause;
    return !cause;
}

GBytes *remote_process_read(int process_fd, enum agent_way way, const char *name)
{
    g_autofree char *reading = g_strdup_printf("%c%s", way, name);
    PROCESS_FD fd = remote_process_with(process_fd, (const char *[]){reading, NULL});
    struct cursor bytes;
    return remote_process_find(fd, reading, &bytes) ? g_bytes_new(bytes.at, cursor_left(&bytes))
                                                    : NULL;
}
