#include "files/execution.h"

#include <errno.h>
#include <unistd.h>

#include "files/interpreter.h"

enum {
    MOST_INTERPRETERS = 6 /* the kernel allows five for scripts, and then comes the loader */
};

/* NULL if the file has none, or cannot be read. */
static const char *interpreter_of(struct history *history, const struct path *path)
{
    struct file *file = path->presence == PRESENCE_PRESENT ? path->file : NULL;
    const char *interpreter = file ? file->interpreter : NULL;
    int fd = interpreter ? -1 : disk_open_file(&history->disk, path);
    if (fd >= 0) {
        g_autofree char *text = interpreter_read(fd);
        close(fd);
        interpreter = paths_keep_string(&history->paths, text);
    }
    if (file)
        file->interpreter = interpreter;
    return interpreter && interpreter[0] ? interpreter : NULL;
}

static struct path *load(struct resolver *resolver, const struct file_name *name, uint32_t way)
{
    struct path *path = resolver_find(resolver, name, true, 0);
    if (path) {
        history_observe(resolver->history, path, name);
        history_read(resolver->history, path, way);
    }
    return path;
}

static struct path *load_with_interpreters(struct resolver *resolver, const struct file_name *name,
                                           uint32_t way, const char *directory)
{
    struct path *program = load(resolver, name, way);
    const struct path *path = program;
    for (int level = 0; path && level < MOST_INTERPRETERS; level++) {
        struct file_name next = {.base = directory,
                                 .path = interpreter_of(resolver->history, path)};
        path = load(resolver, &next, ACCESS_READ);
    }
    return program;
}

/*
 * A script may be gone or rewritten by now. But the kernel has put its interpreter first among the
 * arguments, with at most one option between that and the script's name.
 */
static void load_from_arguments(struct resolver *resolver, const struct file_exec *exec,
                                const char *directory)
{
    char *const *words = exec->arguments;
    if (!words || !words[0] || !words[1] || !exec->path.path)
        return;
    if (g_str_equal(words[1], exec->path.path) || g_strcmp0(words[2], exec->path.path) == 0)
        load_with_interpreters(resolver, &(struct file_name){.base = directory, .path = words[0]},
                               ACCESS_READ, directory);
}

const struct path *execution_apply(struct resolver *resolver, const struct file_exec *exec)
{
    const char *directory = exec->directory ?: exec->path.base;
    const struct path *program =
        load_with_interpreters(resolver, &exec->path, ACCESS_EXECUTED, directory);
    if (!exec->executable || g_str_has_suffix(exec->executable, " (deleted)"))
        return program;
    /* It can be one that was not met: through binfmt_misc, /proc, or a script that is gone. */
    struct file_name executable = {.path = exec->executable};
    if (resolver_find(resolver, &executable, true, 0) == program)
        return program;
    load_with_interpreters(resolver, &executable, ACCESS_READ, directory);
    if (program && !program->in_proc && resolver->history->disk.file_system == FILE_SYSTEM_LIVE)
        load_from_arguments(resolver, exec, directory);
    return program;
}

bool execution_lacks_interpreter(struct resolver *resolver, struct path *program,
                                 const char *directory)
{
    struct history *history = resolver->history;
    struct path *chain[MOST_INTERPRETERS + 1] = {program};
    size_t length = 0;
    for (; length < MOST_INTERPRETERS; length++) {
        if (history_presence(history, chain[length]) == PRESENCE_ABSENT ||
            disk_look(&history->disk, chain[length]).type == FILE_TYPE_ABSENT)
            break;
        struct file_name next = {.base = directory, .path = interpreter_of(history, chain[length])};
        chain[length + 1] = resolver_find(resolver, &next, true, ENOENT);
        if (!chain[length + 1])
            return false;
    }
    if (!length)
        return false;
    for (size_t i = 0; i < length; i++) {
        history_observe(history, chain[i], &(struct file_name){0});
        history_read(history, chain[i], ACCESS_READ);
    }
    history_miss(history, chain[length]);
    return true;
}
