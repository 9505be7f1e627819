#include <stdlib.h>

#include "import/log/descriptors.h"
#include "import/log/paths.h"
#include "import/log/state.h"

static void note_certainty(struct log *log, int id, const struct directory *directory)
{
    if (directory->certainty == DIRECTORY_ASSUMED && log_follows(log, id))
        log->has_assumed = true;
    else if (directory->certainty == DIRECTORY_OF_ORPHAN)
        log_doubt(
            log, id,
            "the log does not show where this process came from, so its directory is a guess");
}

static const char *find_base(struct log *log, int id, const struct log_name *name)
{
    const struct task *task = log_task(log, id);
    if (name->descriptor != LOG_DIRECTORY)
        return name->base ?: descriptors_path(task->descriptors, name->descriptor);
    note_certainty(log, id, task->directory);
    return task->directory->path;
}

bool log_resolve(struct log *log, int id, const struct log_name *name, struct file_name *resolved)
{
    if (name->base && name->descriptor == LOG_DIRECTORY) {
        struct directory *directory = log_task(log, id)->directory;
        directory->certainty = DIRECTORY_KNOWN;
        if (g_strcmp0(directory->path, name->base) != 0) {
            g_free(directory->path);
            directory->path = g_strdup(name->base);
        }
    }
    resolved->path = name->path;
    resolved->base = name->path[0] == '/' ? NULL : find_base(log, id, name);
    if (name->path[0] == '/' || resolved->base)
        return true;
    log_doubt(log, id,
              "paths start from a directory that the log does not name, and are left out; strace "
              "names each with -y");
    return false;
}

/* After a symbolic link, only the files themselves can tell where `..` leads. */
static char *locate_directory(const struct log *log, const struct file_name *name)
{
    g_autofree char *whole = g_build_filename(name->base ?: "/", name->path, NULL);
    return (log->options.is_local ? realpath(whole, NULL) : NULL) ?: path_join(name);
}

void log_change_directory(struct log *log, int id, const struct file_name *name)
{
    struct directory *directory = log_task(log, id)->directory;
    char *path = name ? locate_directory(log, name) : NULL;
    if (!name || name->base != directory->path)
        directory->certainty = DIRECTORY_KNOWN;
    g_free(directory->path);
    directory->path = path;
}

static void follow_rename(struct log *log, const struct file_event *event)
{
    g_autofree char *from = path_join(&event->path), *to = path_join(&event->other);
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, log->tasks);
    for (struct task *task; g_hash_table_iter_next(&tasks, NULL, (void **)&task);) {
        if (task->process->is_ending)
            continue;
        path_follow_rename(&task->directory->path, from, to);
        descriptors_follow_rename(task->descriptors, from, to);
    }
}

void log_add(struct log *log, int id, struct file_event *event)
{
    const struct process *process = log_task(log, id)->process;
    event->pid = process->pid;
    if (process->is_followed)
        classifier_add(log->classifier, event);
    if (event->action == FILE_RENAME && !event->error && !(event->flags & FILE_EXCHANGES))
        follow_rename(log, event);
}
