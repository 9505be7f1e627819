#include "files/lineage.h"

#include "base/text.h"

enum {
    NAME_LENGTH = 15 /* of the kernel's comm */
};

void lineage_init(struct lineage *lineage, struct recording *recording, const char *machine)
{
    *lineage =
        (struct lineage){recording, machine, g_hash_table_new(NULL, NULL), .last_image = NO_IMAGE};
}

void lineage_clear(struct lineage *lineage)
{
    g_hash_table_unref(lineage->living);
}

static uint32_t living_image(const struct lineage *lineage, int pid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(lineage->living, GINT_TO_POINTER(pid))) - 1;
}

static char **copy_arguments(char *const *arguments)
{
    return arguments ? g_strdupv((char **)arguments) : g_new0(char *, 1);
}

/* Copies the strings of `model`. */
static uint32_t start_image(struct lineage *lineage, struct image model)
{
    model.machine = g_strdup(lineage->machine);
    model.name = g_strdup(model.name ?: "");
    model.executable = g_strdup(model.executable ?: "");
    model.arguments = copy_arguments(model.arguments);
    model.directory = g_strdup(model.directory);
    uint32_t image = recording_add_image(lineage->recording, model);
    g_hash_table_insert(lineage->living, GINT_TO_POINTER(model.pid), GUINT_TO_POINTER(image + 1));
    lineage->latest_time = MAX(lineage->latest_time, model.started);
    lineage->last_image = NO_IMAGE;
    return image;
}

uint32_t lineage_image(struct lineage *lineage, int pid)
{
    if (lineage->last_image != NO_IMAGE && lineage->last_pid == pid)
        return lineage->last_image;
    uint32_t image = living_image(lineage, pid);
    if (image == NO_IMAGE)
        image = start_image(lineage, (struct image){.pid = pid, .started = lineage->latest_time});
    lineage->last_pid = pid;
    return lineage->last_image = image;
}

uint32_t lineage_latest_image(const struct lineage *lineage, int pid)
{
    uint32_t image = lineage->recording->images->len - 1;
    while (image != NO_IMAGE && lineage_get(lineage, image)->pid != pid)
        image--;
    return image;
}

void lineage_fork(struct lineage *lineage, int parent_pid, int pid, int64_t time,
                  const char *directory)
{
    lineage_exit(lineage, pid, time, -1);
    uint32_t parent_image = parent_pid ? living_image(lineage, parent_pid) : NO_IMAGE;
    struct image parent =
        parent_image == NO_IMAGE ? (struct image){0} : *lineage_get(lineage, parent_image);
    start_image(lineage, (struct image){
                             .pid = pid,
                             .parent_pid = parent_pid,
                             .name = parent.name,
                             .executable = parent.executable,
                             .arguments = parent.arguments,
                             .started = time,
                             .directory = (char *)directory,
                         });
}

uint32_t lineage_exec(struct lineage *lineage, const struct file_exec *exec)
{
    uint32_t index = lineage_image(lineage, exec->pid);
    struct image *image = lineage_get(lineage, index);
    /* What a first process ran before is not known, and gets no image of its own. */
    if (image->name[0] || image->exec_number) {
        image->ended = exec->time;
        image->ending = ENDING_EXEC;
        index = start_image(lineage, (struct image){
                                         .pid = image->pid,
                                         .parent_pid = image->parent_pid,
                                         .exec_number = image->exec_number + 1,
                                         .started = exec->time,
                                         .directory = image->directory,
                                     });
        image = lineage_get(lineage, index);
    }
    const char *path = exec->path.path && exec->path.path[0] ? exec->path.path : exec->path.base;
    struct image old = {
        .name = image->name, .executable = image->executable, .arguments = image->arguments};
    image_clear(&old);
    image->name = g_strdup(text_base_name(path ?: "?"));
    if (lineage->machine[0] && strlen(image->name) > NAME_LENGTH)
        image->name[NAME_LENGTH] = '\0';
    image->executable = g_strdup(exec->executable);
    image->arguments = copy_arguments(exec->arguments);
    if (exec->directory) {
        g_free(image->directory);
        image->directory = g_strdup(exec->directory);
    }
    return index;
}

void lineage_exit(struct lineage *lineage, int pid, int64_t time, int wait_status)
{
    uint32_t index = living_image(lineage, pid);
    if (index == NO_IMAGE)
        return;
    struct image *image = lineage_get(lineage, index);
    image->ended = time;
    image->ending = wait_status < 0 ? ENDING_UNKNOWN : ENDING_STATUS;
    image->wait_status = MAX(wait_status, 0);
    g_hash_table_remove(lineage->living, GINT_TO_POINTER(pid));
    lineage->latest_time = MAX(lineage->latest_time, time);
    lineage->last_image = NO_IMAGE;
}

void lineage_finish(struct lineage *lineage, int64_t time)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lineage->living);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);)
        lineage_get(lineage, GPOINTER_TO_UINT(value) - 1)->ended = time;
}
