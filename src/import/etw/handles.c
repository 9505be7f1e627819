#include "import/etw/handles.h"

#include <errno.h>

enum {
    OPTION_DIRECTORY = 1,
    OPTION_DELETE_ON_CLOSE = 0x1000,
    DISPOSITION_SHIFT = 24,
};

enum disposition {
    SUPERSEDE,
    OPEN,
    CREATE,
    OPEN_IF,
    OVERWRITE,
    OVERWRITE_IF,
};

struct handle {
    uint64_t object;
    int pid;
    char *path;
    uint64_t options;
    unsigned uses;
};

static void handle_free(void *handle)
{
    g_free(((struct handle *)handle)->path);
    g_free(handle);
}

struct handles handles_make(struct log *log)
{
    return (struct handles){log,
                            g_hash_table_new_full(g_int64_hash, g_int64_equal, handle_free, NULL),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void handles_clear(struct handles *handles)
{
    g_hash_table_unref(handles->open);
    g_hash_table_unref(handles->spellings);
}

static char *fold(const char *path)
{
    return g_utf8_validate(path, -1, NULL) ? g_utf8_casefold(path, -1) : g_ascii_strdown(path, -1);
}

const char *handles_spell(struct handles *handles, const char *path)
{
    g_autofree char *key = fold(path);
    char *spelling = g_hash_table_lookup(handles->spellings, key);
    if (!spelling)
        g_hash_table_insert(handles->spellings, g_steal_pointer(&key), spelling = g_strdup(path));
    return spelling;
}

/* No options at all would mean SUPERSEDE, but every real open has some. */
static unsigned open_flags(const struct handle *handle)
{
    unsigned writes = handle->uses & HANDLE_WRITTEN ? FILE_WRITES : 0;
    switch (handle->options ? handle->options >> DISPOSITION_SHIFT : OPEN) {
    case CREATE:
        return FILE_WRITES | FILE_CREATES | FILE_EXCLUSIVE;
    case SUPERSEDE:
    case OVERWRITE_IF:
        return FILE_WRITES | FILE_CREATES | FILE_TRUNCATES;
    case OVERWRITE:
        return FILE_WRITES | FILE_TRUNCATES;
    case OPEN_IF:
        return FILE_READS | (writes ? FILE_WRITES | FILE_CREATES : 0);
    default:
        return FILE_READS | writes;
    }
}

static void add_success(struct handles *handles, const struct handle *handle)
{
    struct file_event event = {.action = FILE_OPEN,
                               .flags = open_flags(handle),
                               .path.path = handles_spell(handles, handle->path)};
    bool is_deleted = handle->uses & HANDLE_DELETED || handle->options & OPTION_DELETE_ON_CLOSE;
    bool is_made = event.flags & FILE_CREATES;
    if (handle->options & OPTION_DIRECTORY || handle->uses & HANDLE_LISTED ||
        g_str_has_suffix(handle->path, "/")) {
        event.action = handle->uses & HANDLE_LISTED ? FILE_LIST : is_made ? FILE_MAKE : FILE_PROBE;
        event.flags = FILE_IS_DIRECTORY;
        event.path.type = event.action == FILE_MAKE ? FILE_TYPE_ABSENT : FILE_TYPE_DIRECTORY;
    }
    /* Deleting a file takes opening it. */
    if (is_made || !(handle->uses & HANDLE_DELETED))
        log_add(handles->log, handle->pid, &event);
    if (is_deleted)
        log_add(handles->log, handle->pid,
                &(struct file_event){.action = FILE_REMOVE, .path.path = event.path.path});
    if (handle->uses & HANDLE_RENAMED)
        log_doubt(handles->log, handle->pid, "it renamed a file, and the trace lacks the new name");
}

/* A failure is known late, by when the file may have been made. */
static void add_unfinished(struct handles *handles, const struct handle *handle)
{
    g_autofree char *key = fold(handle->path);
    if (handle->uses)
        add_success(handles, handle);
    else if (!g_hash_table_contains(handles->spellings, key))
        log_add(
            handles->log, handle->pid,
            &(struct file_event){.action = FILE_PROBE, .error = ENOENT, .path.path = handle->path});
}

void handles_create(struct handles *handles, uint64_t object, int pid, char *path, uint64_t options)
{
    const struct handle *earlier = g_hash_table_lookup(handles->open, &object);
    if (earlier)
        add_unfinished(handles, earlier);
    g_hash_table_remove(handles->open, &object);
    struct handle handle = {object, pid, path, options, 0};
    if (path)
        g_hash_table_add(handles->open, g_memdup2(&handle, sizeof handle));
}

void handles_use(struct handles *handles, uint64_t object, enum handle_use use)
{
    struct handle *handle = g_hash_table_lookup(handles->open, &object);
    if (handle)
        handle->uses |= use;
}

void handles_clean_up(struct handles *handles, uint64_t object)
{
    const struct handle *handle = g_hash_table_lookup(handles->open, &object);
    if (handle)
        add_success(handles, handle);
    g_hash_table_remove(handles->open, &object);
}

void handles_give_up(struct handles *handles, int pid)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, handles->open);
    for (struct handle *handle; g_hash_table_iter_next(&all, (void **)&handle, NULL);) {
        if (!pid || handle->pid == pid) {
            add_unfinished(handles, handle);
            g_hash_table_iter_remove(&all);
        }
    }
}
