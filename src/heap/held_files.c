#include "heap/held_files.h"

#include "probe/module_files.h"
#include "symbols/remote_binary.h"

#define MOST_FILES (1 << 20)

struct held_file {
    char *path, *build_id;
};

struct held_files {
    GMutex lock; /* of the next two */
    GCond changed;
    GArray *list; /* of struct held_file; a token is an index plus 1 */
    bool is_closed;

    struct machine *machine;
    int agent_fd;         /* -1 until it is needed */
    GHashTable *binaries; /* by token, build id and path */
};

static void held_file_clear(void *file)
{
    g_free(((struct held_file *)file)->path);
    g_free(((struct held_file *)file)->build_id);
}

struct held_files *held_files_new(struct machine *machine)
{
    struct held_files *files = g_new(struct held_files, 1);
    *files = (struct held_files){
        .list = g_array_new(FALSE, FALSE, sizeof(struct held_file)),
        .machine = machine,
        .agent_fd = -1,
        .binaries =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)binary_free),
    };
    g_array_set_clear_func(files->list, held_file_clear);
    return files;
}

void held_files_free(struct held_files *files)
{
    g_hash_table_unref(files->binaries);
    process_close(files->agent_fd);
    g_array_unref(files->list);
    g_cond_clear(&files->changed);
    g_mutex_clear(&files->lock);
    g_free(files);
}

bool held_files_add(struct held_files *files, const char *path, const char *build_id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    if (files->list->len == MOST_FILES || build_id[strspn(build_id, "0123456789abcdef")] ||
        strlen(build_id) >= sizeof((struct module_label *)NULL)->build_id)
        return false;
    struct held_file file = {g_strndup(path, MIN(strlen(path), PATH_MAX)), g_strdup(build_id)};
    g_array_append_val(files->list, file);
    g_cond_signal(&files->changed);
    return true;
}

void held_files_close(struct held_files *files)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    files->is_closed = true;
    g_cond_signal(&files->changed);
}

/* A copy of a state can overtake the news of a file that it names. */
static bool await_file(struct held_files *files, uint32_t token, struct held_file *file)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    while (token > files->list->len && !files->is_closed)
        g_cond_wait(&files->changed, &files->lock);
    if (!token || token > files->list->len)
        return false;
    *file = g_array_index(files->list, struct held_file, token - 1);
    return true;
}

struct binary *held_files_find(struct held_files *files, const struct heap_module *module,
                               const char *executable)
{
    struct module_label label = module_label_of(module, executable);
    struct held_file file = {label.name, label.build_id};
    uint32_t token = await_file(files, module->token, &file) ? module->token : UINT32_MAX;
    g_autofree char *key = g_strdup_printf("%u %s %s", token, file.build_id, file.path);
    struct binary *binary = g_hash_table_lookup(files->binaries, key);
    if (binary)
        return binary;
    if (files->agent_fd < 0)
        files->agent_fd =
            machine_open_process(files->machine, machine_facts(files->machine)->own_pid);
    binary =
        remote_binary_new(files->agent_fd, &(struct mapping){.start = token, .name = file.path},
                          *file.build_id ? file.build_id : NULL);
    g_hash_table_insert(files->binaries, g_steal_pointer(&key), binary);
    return binary;
}
