#include "files/effects.h"

#include <errno.h>

#include "files/execution.h"

struct call {
    struct history *history;
    const struct file_event *event;
    struct path *path, *other;
};

/* Without a disk to ask, a device is known by where it is. */
static bool is_device_name(const struct path *path)
{
    if (path->in_proc)
        return g_str_equal(path->parent->name, "fd");
    if (path->depth < 2)
        return false;
    while (path->depth > 2)
        path = path->parent;
    return g_str_equal(path->parent->name, "dev") && !g_str_equal(path->name, "shm") &&
           !g_str_equal(path->name, "mqueue");
}

static bool is_device(const struct path *path)
{
    enum file_type type = path->in_proc ? FILE_TYPE_UNKNOWN : path->file->type;
    return type == FILE_TYPE_OTHER || (type == FILE_TYPE_UNKNOWN && is_device_name(path));
}

/* Whether something was at the path before an open that would have created it. */
static enum presence presence_before_open(const struct call *call)
{
    enum file_type type = call->event->path.type;
    if ((call->event->flags & FILE_EXCLUSIVE) || type == FILE_TYPE_ABSENT)
        return PRESENCE_ABSENT;
    if (type != FILE_TYPE_UNKNOWN || call->path->in_proc || is_device_name(call->path))
        return PRESENCE_PRESENT;
    enum presence presence = history_presence(call->history, call->path);
    if (presence == PRESENCE_UNKNOWN &&
        disk_look(&call->history->disk, call->path).type == FILE_TYPE_OTHER)
        return PRESENCE_PRESENT;
    return presence;
}

static void apply_open(const struct call *call)
{
    struct history *history = call->history;
    unsigned flags = call->event->flags;
    bool empties = flags & FILE_TRUNCATES, reads = flags & FILE_READS;
    enum presence presence = flags & FILE_CREATES ? presence_before_open(call) : PRESENCE_PRESENT;
    /* In doubt, a file is new unless its old content could matter. */
    if (presence == PRESENCE_ABSENT || (presence == PRESENCE_UNKNOWN && (empties || !reads))) {
        history_create(history, call->path, FILE_TYPE_REGULAR);
        history_touch(history, call->path, flags & FILE_WRITES ? ACCESS_WROTE : 0);
        return;
    }
    struct file *file = history_observe(history, call->path, &call->event->path);
    file->is_assumed |= presence == PRESENCE_UNKNOWN;
    if (flags & FILE_IS_DIRECTORY)
        file->type = FILE_TYPE_DIRECTORY;
    bool has_content = file->type != FILE_TYPE_DIRECTORY;
    bool writes = (empties || (flags & FILE_WRITES)) && has_content && !is_device(call->path);
    if (writes)
        history_write(history, call->path,
                      empties || !file->origin ? ACCESS_WROTE : ACCESS_COULD_WRITE, empties);
    if (reads && has_content)
        history_read(history, call->path, ACCESS_READ);
    else if (!writes)
        history_touch(history, call->path, ACCESS_PROBED);
}

static void apply_probe(const struct call *call)
{
    struct file *file = history_observe(call->history, call->path, &call->event->path);
    if (call->event->flags & FILE_IS_DIRECTORY)
        file->type = FILE_TYPE_DIRECTORY;
    history_touch(call->history, call->path, ACCESS_PROBED);
}

static void apply_read_link(const struct call *call)
{
    struct history *history = call->history;
    struct file *file = history_find(history, call->path);
    g_autofree char *target = file->target ? NULL : disk_read_link(&history->disk, call->path);
    if (target)
        file->target = paths_keep_string(&history->paths, target);
    file->type = FILE_TYPE_SYMLINK;
    history_read(history, call->path, ACCESS_READ);
}

static void apply_list(const struct call *call)
{
    history_find(call->history, call->path)->type = FILE_TYPE_DIRECTORY;
    history_touch(call->history, call->path, ACCESS_LISTED);
}

static void apply_change(const struct call *call)
{
    history_observe(call->history, call->path, &call->event->path);
    if (is_device(call->path))
        history_touch(call->history, call->path, ACCESS_PROBED);
    else if (call->event->action == FILE_CHANGE)
        history_write(call->history, call->path, ACCESS_CHANGED, false);
    else
        history_write(call->history, call->path, ACCESS_WROTE, call->event->flags & FILE_TRUNCATES);
}

static void apply_make(const struct call *call)
{
    bool is_directory = call->event->flags & FILE_IS_DIRECTORY;
    history_create(call->history, call->path, is_directory ? FILE_TYPE_DIRECTORY : FILE_TYPE_OTHER);
}

static void apply_symlink(const struct call *call)
{
    struct file *file = history_create(call->history, call->path, FILE_TYPE_SYMLINK);
    if (call->event->other.path)
        file->target = paths_keep_string(&call->history->paths, call->event->other.path);
}

static void apply_link(const struct call *call)
{
    /* This is how a file from O_TMPFILE gets its first name. */
    if (call->path->in_proc) {
        history_create(call->history, call->other, FILE_TYPE_REGULAR);
        return;
    }
    history_observe(call->history, call->path, &call->event->path);
    history_link(call->history, call->path, call->other);
}

static void apply_rename(const struct call *call)
{
    const struct file_event *event = call->event;
    history_describe(call->history, call->path, &event->path);
    if (name_shows_file(&event->other))
        history_describe(call->history, call->other, &event->other);
    history_rename(call->history, call->path, call->other, event->flags & FILE_EXCHANGES);
}

static void apply_remove(const struct call *call)
{
    struct file *file = history_describe(call->history, call->path, &call->event->path);
    if (call->event->flags & FILE_IS_DIRECTORY)
        file->type = FILE_TYPE_DIRECTORY;
    history_remove(call->history, call->path);
}

static const struct {
    void (*apply)(const struct call *call);
    bool has_other;
    bool names_entry; /* it works on the last component itself, even before a slash */
} actions[FILE_ACTION_COUNT] = {
    [FILE_OPEN] = {.apply = apply_open},
    [FILE_PROBE] = {.apply = apply_probe},
    [FILE_READ_LINK] = {.apply = apply_read_link},
    [FILE_LIST] = {.apply = apply_list},
    [FILE_EXECUTE] = {.apply = apply_probe},
    [FILE_CHANGE] = {.apply = apply_change},
    [FILE_RESIZE] = {.apply = apply_change},
    [FILE_MAKE] = {.apply = apply_make, .names_entry = true},
    [FILE_SYMLINK] = {.apply = apply_symlink, .names_entry = true},
    [FILE_LINK] = {.apply = apply_link, .has_other = true},
    [FILE_RENAME] = {.apply = apply_rename, .has_other = true, .names_entry = true},
    [FILE_REMOVE] = {.apply = apply_remove, .names_entry = true},
};

/* By the call's own word, else by the history, else by the disk. */
static bool seems_present(struct history *history, const struct path *path,
                          const struct file_name *name)
{
    if (name->type != FILE_TYPE_UNKNOWN)
        return name_shows_file(name);
    enum presence presence = history_presence(history, path);
    if (presence != PRESENCE_UNKNOWN)
        return presence == PRESENCE_PRESENT;
    return disk_look(&history->disk, path).type > FILE_TYPE_ABSENT;
}

static void fail_on(const struct call *call, struct path *path, const struct file_name *name,
                    int error)
{
    struct history *history = call->history;
    bool is_there = name_shows_file(name) || error == EEXIST || error == EISDIR ||
                    error == ENOTEMPTY ||
                    (error == EINVAL && call->event->action == FILE_READ_LINK) ||
                    (error == ENOTDIR && seems_present(history, path, name));
    if (error == ENOENT || error == ENAMETOOLONG || (!is_there && name->type == FILE_TYPE_ABSENT)) {
        history_miss(history, path);
        return;
    }
    if (is_there)
        history_observe(history, path, name);
    history_touch(history, path, error == ENOTDIR && !is_there ? ACCESS_MISSING : ACCESS_PROBED);
}

/* The error does not say which of two paths it is about. */
static void fail_on_both(const struct call *call)
{
    const struct file_event *event = call->event;
    bool is_lookup = event->error == ENOENT || event->error == ENOTDIR;
    if (is_lookup && !seems_present(call->history, call->path, &event->path)) {
        fail_on(call, call->path, &event->path, event->error);
        return;
    }
    bool found_both = event->error == EEXIST || event->error == ENOTEMPTY || event->error == EISDIR;
    fail_on(call, call->path, &event->path, is_lookup || found_both ? EEXIST : event->error);
    if (is_lookup || found_both || seems_present(call->history, call->other, &event->other))
        fail_on(call, call->other, &event->other, event->error);
}

static struct path *find_entry(struct resolver *resolver, const struct file_name *name, int error)
{
    size_t length = name->path ? strlen(name->path) : 0, kept = length;
    while (kept > 1 && name->path[kept - 1] == '/')
        kept--;
    g_autofree char *trimmed = kept < length ? g_strndup(name->path, kept) : NULL;
    return resolver_find(resolver,
                         &(struct file_name){.base = name->base, .path = trimmed ?: name->path},
                         false, error);
}

void effects_apply(struct resolver *resolver, const struct file_event *event)
{
    struct call call = {.history = resolver->history, .event = event};
    bool has_other = actions[event->action].has_other;
    call.path =
        actions[event->action].names_entry
            ? find_entry(resolver, &event->path, event->error)
            : resolver_find(resolver, &event->path, event->flags & FILE_FOLLOWS, event->error);
    call.other = has_other ? find_entry(resolver, &event->other, event->error) : NULL;
    if (!call.path || (has_other && !call.other))
        return;
    if (!event->error)
        actions[event->action].apply(&call);
    else if (has_other)
        fail_on_both(&call);
    else if (event->action != FILE_EXECUTE || event->error != ENOENT ||
             !execution_lacks_interpreter(resolver, call.path, event->path.base))
        fail_on(&call, call.path, &event->path, event->error);
}
