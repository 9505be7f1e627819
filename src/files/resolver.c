#include "files/resolver.h"

#include <errno.h>

enum {
    MOST_LINKS = 40 /* the kernel's MAXSYMLINKS */
};

struct walk {
    struct history *history;
    int error;
    unsigned links;
    bool is_base;     /* the process got there earlier, so the way is not this call's */
    bool has_stopped; /* the kernel got no further */
};

void resolver_init(struct resolver *resolver, struct history *history)
{
    *resolver =
        (struct resolver){history, {.text = g_string_new(NULL)}, {.text = g_string_new(NULL)}};
}

void resolver_clear(struct resolver *resolver)
{
    g_string_free(resolver->base.text, TRUE);
    g_string_free(resolver->directory.text, TRUE);
}

static bool may_be_link(const struct history *history, const struct path *path)
{
    if (path->presence != PRESENCE_PRESENT)
        return path->no_link_in != history->epoch &&
               history_presence(history, path) == PRESENCE_UNKNOWN;
    const struct file *file = path->file;
    return file->type == FILE_TYPE_SYMLINK ||
           (file->type == FILE_TYPE_UNKNOWN && !file->is_no_link);
}

static void note_no_link(const struct history *history, struct path *path)
{
    path->no_link_in = history->epoch;
    if (path->presence == PRESENCE_PRESENT)
        path->file->is_no_link = true;
}

/* What the link at this path says; NULL if there is none, or if nobody can tell. */
static const char *link_target(struct walk *walk, struct path *path, bool is_last)
{
    struct history *history = walk->history;
    if (!may_be_link(history, path))
        return NULL;
    if (path->presence == PRESENCE_PRESENT && path->file->target)
        return path->file->target;
    struct disk *disk = &history->disk;
    bool is_link = disk_look(disk, path).type == FILE_TYPE_SYMLINK;
    /* If a name that led nowhere does lead somewhere after the run, its link may be newer. */
    if (is_link && is_last && walk->error == ENOENT && disk->file_system == FILE_SYSTEM_LATER &&
        disk_reaches(disk, path))
        return NULL;
    g_autofree char *target = is_link ? disk_read_link(disk, path) : NULL;
    if (!target) {
        note_no_link(history, path);
        return NULL;
    }
    struct file *file = history_find(history, path);
    file->type = FILE_TYPE_SYMLINK;
    return file->target = paths_keep_string(&history->paths, target);
}

static struct path *walk_text(struct walk *walk, struct path *at, const char *text, const char *end,
                              bool is_last);

static struct path *follow(struct walk *walk, struct path *path, bool is_last)
{
    if (walk->is_base && walk->history->disk.file_system == FILE_SYSTEM_LIVE)
        return path;
    const char *target = link_target(walk, path, is_last);
    if (!target)
        return path;
    if (!walk->is_base)
        history_read(walk->history, path, ACCESS_FOLLOWED);
    walk->has_stopped = ++walk->links > MOST_LINKS;
    if (walk->has_stopped)
        return path;
    return walk_text(walk, path->parent, target, target + strlen(target), is_last);
}

static bool is_dead_end(struct history *history, const struct path *path)
{
    enum presence presence = history_presence(history, path);
    enum file_type type = presence == PRESENCE_PRESENT  ? path->file->type
                          : presence == PRESENCE_ABSENT ? FILE_TYPE_ABSENT
                                                        : FILE_TYPE_UNKNOWN;
    if (type == FILE_TYPE_UNKNOWN)
        type = disk_look(&history->disk, path).type;
    return type != FILE_TYPE_DIRECTORY && type != FILE_TYPE_UNKNOWN;
}

/* `name/..` needs `name` to be a directory, though the result does not show it. */
static struct path *step_back(struct walk *walk, struct path *at)
{
    if (walk->error == ENOENT || walk->error == ENOTDIR) {
        walk->has_stopped = is_dead_end(walk->history, at);
    } else if (!walk->error && !walk->is_base) {
        history_find(walk->history, at);
        history_touch(walk->history, at, ACCESS_PROBED);
    }
    return walk->has_stopped ? at : at->parent;
}

static bool is_dots(const char *name, size_t length)
{
    return length == 0 || (name[0] == '.' && (length == 1 || (length == 2 && name[1] == '.')));
}

/* Follows a link in every component. `is_last` says that nothing comes after this text. */
static struct path *walk_text(struct walk *walk, struct path *at, const char *text, const char *end,
                              bool is_last)
{
    struct paths *paths = &walk->history->paths;
    if (text < end && *text == '/')
        at = paths->root;
    for (bool after_name = false; text < end && !walk->has_stopped;) {
        const char *slash = memchr(text, '/', (size_t)(end - text)) ?: end;
        size_t length = (size_t)(slash - text);
        if (!is_dots(text, length)) {
            at = follow(walk, paths_child(paths, at, text, length), is_last && slash == end);
            after_name = true;
        } else if (length == 2) {
            at = after_name ? step_back(walk, at) : at->parent;
            after_name = false;
        }
        text = slash + 1;
    }
    return at;
}

static struct path *walk_directory(struct walk *walk, struct shortcut *shortcut, struct path *start,
                                   const char *text, size_t length)
{
    const struct history *history = walk->history;
    uint32_t image = walk->is_base ? NO_IMAGE : history->image;
    if (shortcut->shape == history->shape && shortcut->start == start && shortcut->image == image &&
        shortcut->text->len == length && memcmp(shortcut->text->str, text, length) == 0)
        return shortcut->end;
    struct path *end = walk_text(walk, start, text, text + length, false);
    /* A failed call has to see for itself where a `..` stops it. */
    if (!walk->has_stopped && !memmem(text, length, "..", 2)) {
        g_string_append_len(g_string_truncate(shortcut->text, 0), text, (gssize)length);
        *shortcut = (struct shortcut){shortcut->text, start, end, history->shape, image};
    }
    return end;
}

static struct path *find_start(struct resolver *resolver, const struct file_name *name)
{
    struct paths *paths = &resolver->history->paths;
    if (name->path[0] == '/')
        return paths->root;
    if (name->base && name->base[0] == '/') {
        struct walk walk = {resolver->history, .is_base = true};
        return walk_directory(&walk, &resolver->base, paths->root, name->base, strlen(name->base));
    }
    if (!name->path[0])
        return NULL;
    return paths_child(paths, paths->root, UNKNOWN_DIRECTORY, strlen(UNKNOWN_DIRECTORY));
}

struct path *resolver_find(struct resolver *resolver, const struct file_name *name, bool follows,
                           int error)
{
    struct path *at = name->path ? find_start(resolver, name) : NULL;
    if (!at)
        return NULL;
    struct walk walk = {.history = resolver->history, .error = error};
    const char *text = name->path, *end = text + strlen(text);
    const char *slash = memrchr(text, '/', (size_t)(end - text));
    const char *last = slash ? slash + 1 : text;
    if (is_dots(last, (size_t)(end - last)))
        return walk_text(&walk, at, text, end, true);
    if (slash)
        at = walk_directory(&walk, &resolver->directory, at, text, (size_t)(last - text));
    if (walk.has_stopped)
        return at;
    at = paths_child(&resolver->history->paths, at, last, (size_t)(end - last));
    return follows && !name->is_no_link ? follow(&walk, at, true) : at;
}
