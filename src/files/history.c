#include "files/history.h"

struct move {
    struct path *from, *to;
    uint32_t image;
    const struct move *earlier;
};

static struct file *file_new(struct history *history, struct path *origin, enum file_type type)
{
    struct file *file = paths_allocate(&history->paths, sizeof *file);
    *file = (struct file){
        .origin = origin, .size = METRIC_UNKNOWN, .old_size = METRIC_UNKNOWN, .type = type};
    return file;
}

static struct file *place(struct path *path, struct file *file)
{
    path->presence = PRESENCE_PRESENT;
    return path->file = file;
}

void history_init(struct history *history, enum file_system file_system)
{
    *history = (struct history){.epoch = 1, .shape = 1};
    paths_init(&history->paths);
    touches_init(&history->touches);
    disk_init(&history->disk, file_system);
    struct path *root = history->paths.root;
    root->original = place(root, file_new(history, root, FILE_TYPE_DIRECTORY));
}

void history_clear(struct history *history)
{
    paths_clear(&history->paths);
    touches_clear(&history->touches);
    disk_clear(&history->disk);
}

enum presence history_presence(const struct history *history, const struct path *path)
{
    if (path->presence != PRESENCE_UNKNOWN)
        return path->presence;
    for (; path->presence == PRESENCE_UNKNOWN; path = path->parent)
        if (path->missed_in == history->epoch)
            return PRESENCE_ABSENT;
    bool has_old_entries = path->presence == PRESENCE_PRESENT && path->file->origin;
    return has_old_entries ? PRESENCE_UNKNOWN : PRESENCE_ABSENT;
}

static struct move *note_move(struct history *history, struct move move)
{
    touches_add(&history->touches, move.image, move.from, ACCESS_RENAMED_FROM);
    touches_add(&history->touches, move.image, move.to, ACCESS_RENAMED_TO);
    return memcpy(paths_allocate(&history->paths, sizeof move), &move, sizeof move);
}

/* An entry that turns up in a directory that was renamed has come the same way. */
static void retrace(struct history *history, const struct path *path, struct file *file)
{
    const struct move **last = &file->moves;
    for (const struct move *move = path->parent->file->moves; move; move = move->earlier) {
        struct path *from = paths_namesake(&history->paths, move->from, path);
        struct path *to = paths_namesake(&history->paths, move->to, path);
        struct move *own = note_move(history, (struct move){from, to, move->image, NULL});
        *last = own;
        last = &own->earlier;
        from->file = from->file ?: file;
        file->origin = from;
    }
}

static void find_directory_of(struct history *history, const struct path *path)
{
    struct file *directory = history_find(history, path->parent);
    if (directory->type == FILE_TYPE_UNKNOWN)
        directory->type = FILE_TYPE_DIRECTORY;
}

struct file *history_find(struct history *history, struct path *path)
{
    if (path->presence == PRESENCE_PRESENT)
        return path->file;
    find_directory_of(history, path);
    struct file *file = file_new(history, path, FILE_TYPE_UNKNOWN);
    file->is_no_link = path->no_link_in == history->epoch;
    if (path->presence == PRESENCE_UNKNOWN)
        retrace(history, path, file);
    bool was_replaced = !file->moves && (path->ways & ACCESS_ANY_WRITE);
    if (!file->origin->original && !was_replaced)
        file->origin->original = file;
    return place(path, file);
}

void file_describe(struct file *file, enum file_type type, int64_t size)
{
    if (type == FILE_TYPE_UNKNOWN || type == FILE_TYPE_ABSENT)
        return;
    file->type = type;
    if (type != FILE_TYPE_REGULAR || size < 0)
        return;
    file->size = size;
    if (!file->is_modified)
        file->old_size = size;
}

void history_read(struct history *history, struct path *path, uint32_t way)
{
    struct path *origin = history_find(history, path)->origin;
    if (origin != path)
        history_touch(history, path, way);
    if (origin == path)
        history_touch(history, path, way | ACCESS_INPUT);
    else if (origin)
        history_touch(history, origin, ACCESS_READ | ACCESS_INPUT);
}

void history_write(struct history *history, struct path *path, uint32_t way, bool empties)
{
    struct file *file = history_find(history, path);
    history_touch(history, path, way);
    if (file->has_hard_links) {
        file->shared_ways |= way;
        file->writer = history->image;
    }
    if (way == ACCESS_CHANGED)
        return;
    /* After the run, the disk has only the size that this write left. */
    if (history->disk.file_system == FILE_SYSTEM_LATER && file->was_looked_at)
        file->old_size = METRIC_UNKNOWN;
    file->is_modified = true;
    file->size = METRIC_UNKNOWN;
    file->interpreter = NULL;
    if (empties)
        file->origin = NULL;
}

static struct file *add_name(struct history *history, struct path *path, struct file *file)
{
    find_directory_of(history, path);
    history_touch(history, path, ACCESS_CREATED);
    history->shape++;
    return place(path, file);
}

struct file *history_create(struct history *history, struct path *path, enum file_type type)
{
    struct file *file = file_new(history, NULL, type);
    file->is_modified = true;
    return add_name(history, path, file);
}

void history_link(struct history *history, struct path *from, struct path *to)
{
    history_touch(history, from, ACCESS_PROBED);
    add_name(history, to, history_find(history, from))->has_hard_links = true;
}

/* A file that may have been created by the call that opened it, and is not left there, was. */
static void leave(struct history *history, struct path *path)
{
    struct file *file = history_find(history, path);
    if (file->is_assumed && file->origin)
        file->origin->original = NULL;
    if (file->is_assumed)
        file->origin = NULL;
    history->shape++;
}

static void carry(struct history *history, struct file *file, struct path *from, struct path *to)
{
    bool may_have_entries = file->type == FILE_TYPE_DIRECTORY || file->type == FILE_TYPE_UNKNOWN;
    if (may_have_entries && file->origin) {
        file->moves = note_move(history, (struct move){from, to, history->image, file->moves});
    } else {
        history_touch(history, from, ACCESS_RENAMED_FROM);
        history_touch(history, to, ACCESS_RENAMED_TO);
    }
    history->epoch += may_have_entries;
    to->file = file;
}

/* Moves all that is known at and below `from`. */
static void move_tree(struct history *history, struct path *from, struct path *to, bool exchanges)
{
    struct paths *paths = &history->paths;
    for (const struct path *child = to->first_child; child; child = child->next_sibling)
        if (child->presence != PRESENCE_UNKNOWN)
            paths_namesake(paths, from, child);
    for (struct path *child = from->first_child; child; child = child->next_sibling) {
        const struct path *other = paths_find(paths, to, child->name, child->name_length);
        if (child->presence != PRESENCE_UNKNOWN || (other && other->presence != PRESENCE_UNKNOWN))
            move_tree(history, child, paths_namesake(paths, to, child), exchanges);
    }
    enum presence returning = exchanges ? to->presence : PRESENCE_UNKNOWN;
    struct file *other_file = to->file;
    if (from->presence == PRESENCE_PRESENT)
        carry(history, from->file, from, to);
    if (returning == PRESENCE_PRESENT)
        carry(history, other_file, to, from);
    to->presence = from->presence;
    from->presence = returning;
}

void history_rename(struct history *history, struct path *from, struct path *to, bool exchanges)
{
    /* The kernel does nothing for two names of one file, and refuses to put a tree in itself. */
    const struct file *file = history_find(history, from);
    if ((to->presence == PRESENCE_PRESENT && to->file == file) || path_is_within(from, to) ||
        path_is_within(to, from)) {
        history_touch(history, from, ACCESS_PROBED);
        history_touch(history, to, ACCESS_PROBED);
        return;
    }
    leave(history, from);
    if (exchanges)
        history_find(history, to);
    find_directory_of(history, to);
    move_tree(history, from, to, exchanges);
    if (!exchanges)
        from->presence = PRESENCE_ABSENT;
}

void history_remove(struct history *history, struct path *path)
{
    leave(history, path);
    history_touch(history, path, ACCESS_REMOVED);
    if (path->depth)
        path->presence = PRESENCE_ABSENT;
}

void history_miss(struct history *history, struct path *path)
{
    history_touch(history, path, ACCESS_MISSING);
    path->missed_in = history->epoch;
}

struct file *history_describe(struct history *history, struct path *path,
                              const struct file_name *name)
{
    struct file *file = history_find(history, path);
    bool has_sizes = history->disk.file_system != FILE_SYSTEM_ABSENT;
    file_describe(file, name->type, has_sizes ? name->size : -1);
    file->is_no_link |= name->is_no_link;
    return file;
}

struct file *history_observe(struct history *history, struct path *path,
                             const struct file_name *name)
{
    struct file *file = history_describe(history, path, name);
    if (file_is_described(file) || file->was_looked_at || file->is_modified)
        return file;
    struct sight sight = disk_look(&history->disk, path);
    /* The disk is ahead of the events, and may have another kind of file here by now. */
    if (file->type == sight.type ||
        (file->type == FILE_TYPE_UNKNOWN && !(file->is_no_link && sight.type == FILE_TYPE_SYMLINK)))
        file_describe(file, sight.type, sight.size);
    file->was_looked_at = true;
    return file;
}
