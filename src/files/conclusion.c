#include "files/conclusion.h"

#include "files/coverage.h"

/* What lies in an old directory that was renamed has moved too, whether or not a call named it. */
static void find_moved_entries(struct history *history, struct path *path)
{
    g_autoptr(DIR) directory = disk_open_directory(&history->disk, path);
    for (const struct dirent *entry; directory && (entry = disk_next_entry(directory));) {
        struct path *child =
            paths_child(&history->paths, path, entry->d_name, strlen(entry->d_name));
        if (child->presence != PRESENCE_UNKNOWN)
            continue;
        if (history_observe(history, child, &(struct file_name){0})->type == FILE_TYPE_DIRECTORY)
            find_moved_entries(history, child);
    }
}

static bool may_have_moved_entries(const struct path *path)
{
    const struct file *file = path->file;
    return path->presence == PRESENCE_PRESENT && file->moves &&
           (file->type == FILE_TYPE_DIRECTORY || file->type == FILE_TYPE_UNKNOWN);
}

/* Settles what only the end can tell: sizes, and whether what could be written was. */
static void look_last(struct history *history, struct path *path)
{
    if (!path->file && (path->ways & ACCESS_PROBED) &&
        disk_look(&history->disk, path).type > FILE_TYPE_ABSENT)
        history_find(history, path);
    if (path->presence != PRESENCE_PRESENT)
        return;
    struct file *file = path->file;
    if (file->shared_ways && !(path->ways & ACCESS_ANY_WRITE))
        touches_add(&history->touches, file->writer, path, file->shared_ways);
    if (!path->ways || (!file->is_modified && (file_is_described(file) || file->was_looked_at)))
        return;
    struct sight sight = disk_look(&history->disk, path);
    bool is_live = history->disk.file_system == FILE_SYSTEM_LIVE;
    if (is_live && sight.type == FILE_TYPE_ABSENT && file->is_modified)
        path->presence = PRESENCE_ABSENT;
    if (sight.predates_run && (file->old_size == sight.size || file->old_size == METRIC_UNKNOWN)) {
        path->ways &= ~ACCESS_COULD_WRITE;
        file->is_modified = false;
    }
    file_describe(file, sight.type, sight.size);
}

static bool is_input(const struct path *path)
{
    return (path->ways & ACCESS_INPUT) && path->original &&
           path->original->type != FILE_TYPE_DIRECTORY;
}

/* An image's ways, now that all is known of the path. */
static uint32_t final_ways(const struct path *path, uint32_t ways)
{
    if (ways & ACCESS_COULD_WRITE)
        ways |= path->ways & ACCESS_COULD_WRITE ? ACCESS_WROTE : ACCESS_PROBED;
    if ((ways & ACCESS_INPUT) && !is_input(path)) {
        ways &= ~(uint32_t)ACCESS_INPUT;
        ways = path->original ? (ways & ~(uint32_t)ACCESS_READ) | ACCESS_PROBED : ways;
    }
    return ways & ~ACCESS_COULD_WRITE;
}

static uint8_t profiles_of(const struct path *path, uint32_t ways)
{
    unsigned profiles = 0;
    if (ways & ACCESS_INPUT)
        profiles |= 1U << FILES_INPUTS;
    if (ways & ACCESS_ANY_WRITE) {
        bool matters = path->presence == PRESENCE_PRESENT || path->original;
        profiles |= 1U << (matters ? FILES_OUTPUTS : FILES_SCRATCH);
    }
    if (ways & ACCESS_LISTED)
        profiles |= 1U << FILES_LISTED;
    if (ways & ACCESS_EXECUTED)
        profiles |= 1U << FILES_EXECUTED;
    if (!profiles && (ways & ~(uint32_t)ACCESS_MISSING))
        profiles |= 1U << FILES_PROBED;
    if (ways & ACCESS_MISSING)
        profiles |= 1U << FILES_MISSING;
    return (uint8_t)profiles;
}

static int64_t size_of(const struct path *path, const struct file *file, int64_t size)
{
    bool may_be_regular = file->type == FILE_TYPE_REGULAR || file->type == FILE_TYPE_UNKNOWN;
    return may_be_regular && !path->in_proc ? size : 0;
}

static struct path_facts facts_of(const struct path *path, uint32_t ways, struct frames *frames)
{
    struct path_facts facts = {
        .profiles = profiles_of(path, ways),
        .flags = (path->original ? PATH_EXISTED : 0) |
                 (path->presence == PRESENCE_PRESENT ? PATH_REMAINS : 0),
    };
    const struct file *file = is_input(path) ? path->original : path->file;
    if (!file) {
        bool is_probed = path_is_in(&facts, FILES_PROBED);
        facts.type = is_probed || !ways ? FILE_TYPE_UNKNOWN : FILE_TYPE_ABSENT;
        facts.size = facts.old_size = is_probed && !path->in_proc ? METRIC_UNKNOWN : 0;
        return facts;
    }
    facts.type = file->type;
    facts.target = frames_intern(frames, file->target);
    facts.size = size_of(path, path->file, path->file->size);
    if (path->original)
        facts.old_size = size_of(path, path->original, path->original->old_size);
    return facts;
}

static struct path_facts *settle(struct history *history, struct frames *frames)
{
    const GPtrArray *all = history->paths.all;
    disk_forget(&history->disk);
    for (size_t i = 0, count = all->len; i < count; i++)
        if (may_have_moved_entries(all->pdata[i]))
            find_moved_entries(history, all->pdata[i]);
    for (size_t i = 0; i < all->len; i++)
        look_last(history, all->pdata[i]);
    touches_sort(&history->touches);
    g_autofree uint32_t *ways = g_new0(uint32_t, all->len);
    for (size_t i = 0; i < history->touches.list->len; i++) {
        struct access *access = &g_array_index(history->touches.list, struct access, i);
        access->ways = final_ways(all->pdata[access->node], access->ways);
        ways[access->node] |= access->ways;
    }
    struct path_facts *facts = g_new(struct path_facts, all->len);
    for (size_t i = 0; i < all->len; i++)
        facts[i] = facts_of(all->pdata[i], ways[i], frames);
    coverage_mark(history, facts);
    return facts;
}

/* Leaves out the paths that lead to no profile. Closes up `facts`, and sets each path's node. */
static struct tree write_tree(const GPtrArray *all, struct path_facts *facts, uint32_t *nodes,
                              struct frames *frames)
{
    g_autofree bool *has_children = g_new0(bool, all->len);
    for (size_t i = all->len - 1; i > 0; i--)
        if (facts[i].profiles || has_children[i])
            has_children[((const struct path *)all->pdata[i])->parent->index] = true;
    struct tree_writer writer = {0};
    for (size_t i = 1; i < all->len; i++) {
        if (!facts[i].profiles && !has_children[i])
            continue;
        const struct path *path = all->pdata[i];
        bool is_directory = has_children[i] || facts[i].type == FILE_TYPE_DIRECTORY;
        struct frame frame = {
            .kind = is_directory ? FRAME_DIRECTORY : FRAME_FILE,
            .name = frames_append_string(frames, path->name, path->name_length),
        };
        nodes[i] = tree_writer_add(&writer, nodes[path->parent->index], frames_add(frames, frame));
        facts[nodes[i]] = facts[i];
    }
    return tree_writer_finish(&writer);
}

void conclusion_record(struct history *history, struct recording *recording)
{
    g_autofree struct path_facts *facts = settle(history, &recording->frames);
    g_autofree uint32_t *nodes = g_new0(uint32_t, history->paths.all->len);
    struct tree tree = write_tree(history->paths.all, facts, nodes, &recording->frames);
    GArray *list = history->touches.list;
    struct access *accesses = (struct access *)list->data;
    for (size_t i = 0; i < list->len; i++)
        accesses[i].node = nodes[accesses[i].node];
    recording_add_accesses(recording, recording_add_tree(recording, tree), facts, accesses,
                           list->len);
}
