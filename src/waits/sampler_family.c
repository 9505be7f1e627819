#include "waits/sampler_family.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define SEARCH_INTERVAL (50 * MILLISECOND)
#define FEW_IDS 32

struct family {
    struct sampling *sampling;
    GHashTable *processes; /* by pid */
    GHashTable *elders;    /* the pids of children that are older than the recording */
    uint32_t first_image;
    int last_id;
    GArray *absent;     /* ids that may have been given out a moment before /proc had them */
    int64_t discovered; /* when we last looked for new ones */
    int64_t next_search;
    int64_t total_before; /* of kernel_total */
};

static struct sampled_process *find(const struct family *family, int64_t pid)
{
    return g_hash_table_lookup(family->processes, GINT_TO_POINTER(pid));
}

static void follow(struct family *family, int pid, int fd, enum process_origin origin, int64_t born)
{
    g_hash_table_insert(family->processes, GINT_TO_POINTER(pid),
                        sampled_process_new(family->sampling, pid, fd, origin, born));
}

static bool is_parent(const struct family *family, int64_t pid)
{
    const struct sampled_process *parent = find(family, pid);
    /* Its pid may have been used again since the last round. */
    return parent ? faccessat(parent->fd, "stat", F_OK, 0) == 0
                  : family->sampling->task.awaits_exec && pid == getpid();
}

/* Follows a thread or a process if it is one of ours. Returns whether there is any with that id. */
static bool consider(struct family *family, int id, int64_t born)
{
    int fd = process_open(id);
    struct process_status status;
    bool exists = fd >= 0 && process_read_status(fd, &status);
    struct sampled_process *process = exists ? find(family, status.pid) : NULL;
    if (process) {
        sampled_process_add_thread(process, id, born);
    } else if (exists && status.pid == id && status.vm != METRIC_UNKNOWN &&
               is_parent(family, status.parent_pid) &&
               !g_hash_table_contains(family->elders, GINT_TO_POINTER(id))) {
        if (descriptor_can_be_kept(fd - fd / 3)) {
            follow(family, id, fd, PROCESS_NEW, born);
            return true;
        }
        recording_add_note(family->sampling->task.recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "there were too many processes to follow them all; raise the limit on "
                           "open files (ulimit -n)");
    }
    if (fd >= 0)
        close(fd);
    return exists;
}

static void list_children(int process_fd, GArray *children)
{
    g_autoptr(GArray) tids = process_threads(process_fd);
    for (size_t i = 0; i < tids->len; i++)
        process_add_children(process_fd, g_array_index(tids, int, i), children);
}

static void consider_child(struct family *family, int pid, int64_t born)
{
    if (find(family, pid) || g_hash_table_contains(family->elders, GINT_TO_POINTER(pid)))
        return;
    if (!consider(family, pid, born) && (kill(pid, 0) == 0 || errno == EPERM))
        recording_add_note(family->sampling->task.recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "a child's waits are missing, since /proc is mounted with hidepid and "
                           "hides it; run proclens with sudo");
}

static GArray *list_all_children(const struct family *family)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(int));
    GHashTableIter each;
    g_hash_table_iter_init(&each, family->processes);
    for (struct sampled_process *process; g_hash_table_iter_next(&each, NULL, (void **)&process);)
        list_children(process->fd, children);
    int own_fd = family->sampling->task.awaits_exec ? process_open(getpid()) : -1;
    if (own_fd >= 0) {
        list_children(own_fd, children);
        close(own_fd);
    }
    return children;
}

/* The sure way, which costs a file for each thread. */
static void search(struct family *family, int64_t born)
{
    int64_t began = allowance_clock();
    GHashTableIter each;
    g_hash_table_iter_init(&each, family->processes);
    for (void *process; g_hash_table_iter_next(&each, NULL, &process);)
        sampled_process_add_threads(process, born);
    g_autoptr(GArray) children = list_all_children(family);
    for (size_t i = 0; i < children->len; i++) {
        int pid = g_array_index(children, int, i);
        bool was_known = find(family, pid);
        consider_child(family, pid, born);
        if (!was_known && find(family, pid))
            list_children(find(family, pid)->fd, children);
    }
    int64_t cost = allowance_clock() - began;
    family->next_search = clock_now() + MAX(SEARCH_INTERVAL, 500 * cost);
}

void family_discover(struct family *family, int last_id)
{
    int64_t now = clock_now(), born = now - (now - family->discovered) / 2;
    int first_id = family->last_id + 1;
    family->discovered = now;
    family->last_id = last_id;
    for (size_t i = 0; i < family->absent->len; i++)
        consider(family, g_array_index(family->absent, int, i), born);
    g_array_set_size(family->absent, 0);
    /* Ids rise until they wrap, so trying the new ones is cheaper unless the machine is busy. */
    int64_t thread_count = family->sampling->idle_count + family->sampling->busy_count;
    bool are_few = last_id >= first_id - 1 && last_id - first_id < FEW_IDS + thread_count;
    for (int id = first_id; are_few && id <= last_id; id++) {
        g_hash_table_remove(family->elders, GINT_TO_POINTER(id));
        if (!consider(family, id, born) && last_id - id < 4)
            g_array_append_val(family->absent, id);
    }
    if (!are_few || now >= family->next_search)
        search(family, born);
}

static int64_t usage_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

/* The running time of the processes that live, and of the dead ones that were waited for. */
static int64_t kernel_total(const struct family *family)
{
    int64_t total = family->sampling->task.awaits_exec ? usage_of_children() : 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, family->processes);
    for (struct sampled_process *process; g_hash_table_iter_next(&each, NULL, (void **)&process);) {
        struct process_stat stat;
        if (process_read_stat(process->fd, &stat))
            total +=
                clock_read(process->clock) + stat.children_ticks * (SECOND / sysconf(_SC_CLK_TCK));
    }
    return total;
}

struct family *family_new(struct sampling *sampling, int last_id)
{
    const struct wait_task *task = &sampling->task;
    struct family *family = g_new(struct family, 1);
    *family = (struct family){.sampling = sampling,
                              .processes = g_hash_table_new(NULL, NULL),
                              .elders = g_hash_table_new(NULL, NULL),
                              .first_image = task->recording->images->len,
                              .last_id = last_id,
                              .absent = g_array_new(FALSE, FALSE, sizeof(int)),
                              .discovered = clock_now()};
    for (size_t i = 0; i < task->pids->len; i++) {
        int pid = g_array_index(task->pids, int, i), fd = process_open(pid);
        if (fd >= 0)
            follow(family, pid, fd, task->awaits_exec ? PROCESS_AWAITED : PROCESS_OLD,
                   task->origin);
    }
    g_autoptr(GArray) children = list_all_children(family);
    for (size_t i = 0; i < children->len; i++)
        if (!find(family, g_array_index(children, int, i)))
            g_hash_table_add(family->elders, GINT_TO_POINTER(g_array_index(children, int, i)));
    family->total_before = kernel_total(family);
    return family;
}

static gboolean look_or_end(G_GNUC_UNUSED void *pid, void *process, G_GNUC_UNUSED void *data)
{
    if (sampled_process_look(process))
        return FALSE;
    sampled_process_end(process);
    return TRUE;
}

bool family_look(struct family *family)
{
    /* A process that has just gone may have left orphans. */
    if (g_hash_table_foreach_remove(family->processes, look_or_end, NULL) &&
        !g_hash_table_size(family->processes))
        search(family, family->discovered);
    return g_hash_table_size(family->processes);
}

/* An elder that ended brought its whole life into its parent's total. */
static bool has_lost_elder(const struct family *family)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, family->elders);
    for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
        if (kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH)
            return true;
    return false;
}

void family_end(struct family *family)
{
    struct sampling *sampling = family->sampling;
    int64_t total = kernel_total(family) - family->total_before;
    GHashTableIter each;
    g_hash_table_iter_init(&each, family->processes);
    for (void *process; g_hash_table_iter_next(&each, NULL, &process);)
        sampled_process_end(process);
    if (family->first_image < sampling->task.recording->images->len && !has_lost_elder(family))
        sampling_add_missed(sampling, family->first_image, "[short-lived processes]", total,
                            sampling->running);
    g_hash_table_unref(family->processes);
    g_hash_table_unref(family->elders);
    g_array_unref(family->absent);
    g_free(family);
}
