#include <sched.h>

#include "import/log/descriptors.h"
#include "import/log/state.h"

static struct task *find_task(const struct log *log, int id)
{
    return g_hash_table_lookup(log->tasks, GINT_TO_POINTER(id));
}

static struct directory *directory_new(const char *path, enum certainty certainty)
{
    struct directory directory = {g_strdup(path), certainty};
    return g_rc_box_dup(sizeof directory, &directory);
}

static void directory_clear(void *directory)
{
    g_free(((struct directory *)directory)->path);
}

static void process_end(void *box)
{
    const struct process *process = box;
    struct log *log = process->log;
    if (!process->is_followed || !log->recording)
        return;
    if (!process->is_seen)
        classifier_doubt(log->classifier, process->pid,
                         "the log has no line of this process; strace needs -f to follow children");
    classifier_exit(log->classifier, process->pid, process->is_ending ? process->ended : log->time,
                    process->wait_status);
    if (process->pid == log->first_pid && log->recording->wait_status == -1)
        log->recording->wait_status = process->wait_status;
}

void task_free(void *pointer)
{
    struct task *task = pointer;
    g_rc_box_release_full(task->process, process_end);
    g_rc_box_release_full(task->directory, directory_clear);
    descriptors_release(task->descriptors);
    g_free(task);
}

/* Once the root has started within the log, a later process with its pid is another one. */
static bool is_chosen(struct log *log, const struct process *parent, int pid)
{
    const struct import_options *options = &log->options;
    if (!options->root_pid || (parent && parent->is_followed))
        return true;
    int candidate = options->omits_root ? (parent ? parent->pid : 0) : pid;
    if (candidate != options->root_pid || log->root_is_taken)
        return false;
    log->has_root = true;
    log->root_is_taken = parent != NULL;
    return true;
}

static struct process *process_new(struct log *log, const struct process *parent, int pid,
                                   const struct directory *directory)
{
    struct process *process = g_rc_box_new(struct process);
    *process = (struct process){.log = log,
                                .pid = pid,
                                .wait_status = -1,
                                .is_followed = is_chosen(log, parent, pid),
                                .is_seen = !parent};
    if (process->is_followed) {
        log->first_pid = log->first_pid ?: pid;
        classifier_fork(log->classifier, parent && parent->is_followed ? parent->pid : 0, pid,
                        log->time, directory->path);
    }
    return process;
}

static struct task *add_orphan(struct log *log, const struct process *parent, int id,
                               enum certainty certainty)
{
    log->has_task = true;
    struct task *task = g_new(struct task, 1);
    task->directory = directory_new(log->first_directory, certainty);
    task->descriptors = descriptors_new();
    task->process = process_new(log, parent, id, task->directory);
    g_hash_table_insert(log->tasks, GINT_TO_POINTER(id), task);
    return task;
}

struct task *log_task(struct log *log, int id)
{
    bool is_first = !log->has_task || id == log->options.root_pid;
    return find_task(log, id)
               ?: add_orphan(log, NULL, id, is_first ? log->first_certainty : DIRECTORY_OF_ORPHAN);
}

bool log_has_task(const struct log *log, int id)
{
    return find_task(log, id);
}

bool log_is_running(const struct log *log, int id)
{
    const struct task *task = find_task(log, id);
    return task && !task->process->is_ending;
}

bool log_follows(struct log *log, int id)
{
    return log_task(log, id)->process->is_followed;
}

void log_see(struct log *log, int id)
{
    log_task(log, id)->process->is_seen = true;
}

struct descriptors *log_descriptors(struct log *log, int id)
{
    return log_task(log, id)->descriptors;
}

void log_fork(struct log *log, int id, int child_id, uint64_t flags)
{
    if (child_id == id || child_id <= 0)
        return;
    const struct task *parent = log_task(log, id);
    g_hash_table_remove(log->tasks, GINT_TO_POINTER(child_id));
    struct task *child = g_new(struct task, 1);
    child->directory = g_rc_box_acquire(parent->directory);
    child->descriptors = descriptors_share(parent->descriptors);
    child->process = flags & CLONE_THREAD
                         ? g_rc_box_acquire(parent->process)
                         : process_new(log, parent->process, child_id, child->directory);
    g_hash_table_insert(log->tasks, GINT_TO_POINTER(child_id), child);
    log_unshare(log, child_id, ~flags);
}

void log_start(struct log *log, int parent, int pid)
{
    if (parent != pid && find_task(log, parent)) {
        log_fork(log, parent, pid, 0);
    } else {
        g_hash_table_remove(log->tasks, GINT_TO_POINTER(pid));
        add_orphan(log, &(struct process){.pid = parent}, pid, log->first_certainty);
    }
    log_see(log, pid);
}

static void replace_directory(struct task *task, struct directory *directory)
{
    g_rc_box_release_full(task->directory, directory_clear);
    task->directory = directory;
}

static void replace_descriptors(struct task *task, struct descriptors *descriptors)
{
    descriptors_release(task->descriptors);
    task->descriptors = descriptors;
}

void log_unshare(struct log *log, int id, uint64_t flags)
{
    struct task *task = log_task(log, id);
    if (flags & CLONE_FS)
        replace_directory(task, directory_new(task->directory->path, task->directory->certainty));
    if (flags & CLONE_FILES)
        replace_descriptors(task, descriptors_copy(task->descriptors, false));
}

void log_exec(struct log *log, int id, const struct log_name *name, char *const *arguments)
{
    struct task *task = log_task(log, id);
    int pid = task->process->pid;
    struct file_exec exec = {
        .pid = pid, .time = log->time, .arguments = arguments, .directory = task->directory->path};
    if (name && task->process->is_followed && log_resolve(log, id, name, &exec.path)) {
        classifier_exec(log->classifier, &exec);
        if (pid == log->first_pid && !log->recording->command && arguments && *arguments)
            log->recording->command = g_strdupv((char **)arguments);
    }
    replace_descriptors(task, descriptors_copy(task->descriptors, true));
    /* The thread that execs takes the leader's place. */
    if (id != pid) {
        g_hash_table_steal(log->tasks, GINT_TO_POINTER(id));
        g_hash_table_insert(log->tasks, GINT_TO_POINTER(pid), task);
    }
}

void log_ending(struct log *log, int id, int wait_status)
{
    struct process *process = log_task(log, id)->process;
    process->is_ending = process->is_seen = true;
    process->ended = log->time;
    process->wait_status = wait_status;
}

void log_exit(struct log *log, int id, int wait_status)
{
    const struct task *task = find_task(log, id);
    if (task && task->process->pid == id)
        log_ending(log, id, wait_status);
    g_hash_table_remove(log->tasks, GINT_TO_POINTER(id));
}
