#include "heap/binaries.h"

#include "heap/advice.h"
#include "heap/held_files.h"
#include "machine/mapped_file.h"
#include "probe/module_files.h"

struct binaries {
    GMutex lock;
    struct module_files files;
    GPtrArray *list;   /* of struct binary; a token is an index plus 1 */
    GHashTable *hints; /* a set of constant strings */
};

static void add_file(void *context, const struct module_owner *owner,
                     const struct module_file *file)
{
    struct binaries *binaries = context;
    g_ptr_array_add(binaries->list, binary_new(file->path, file->build_id, file->fd,
                                               mapped_file_foreign_root(owner->process_fd)));
}

static void notice_runtime(void *context, const struct module_owner *owner, const char *name)
{
    struct binaries *binaries = context;
    const char *hint = advice_for_runtime(name, owner->process_fd);
    if (hint)
        g_hash_table_add(binaries->hints, (void *)hint);
}

struct binaries *binaries_new(void)
{
    struct binaries *binaries = g_new0(struct binaries, 1);
    binaries->files =
        (struct module_files){.add = add_file, .notice = notice_runtime, .context = binaries};
    binaries->list = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free);
    binaries->hints = g_hash_table_new(NULL, NULL);
    return binaries;
}

void binaries_free(struct binaries *binaries)
{
    module_files_clear(&binaries->files);
    g_ptr_array_unref(binaries->list);
    g_hash_table_unref(binaries->hints);
    g_mutex_clear(&binaries->lock);
    g_free(binaries);
}

static struct module_owner owner_of(const struct heap_image *image)
{
    return (struct module_owner){image->process_fd, image->state_fd, image->about.executable};
}

void binaries_admit(struct binaries *binaries, struct heap_image *image)
{
    if (!module_files_are_due(image->head, image->modules_known))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    struct module_owner owner = owner_of(image);
    module_files_admit(&binaries->files, &owner, image->head, &image->modules_known);
}

struct binary *binaries_find(struct binaries *binaries, const struct heap_image *image,
                             const struct heap_module *module)
{
    if (image->held_files)
        return held_files_find(image->held_files, module, image->about.executable);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    uint32_t token = image->is_foreign ? 0 : module->token;
    struct module_owner owner = owner_of(image);
    if (!token || token > binaries->list->len)
        token = module_files_find(&binaries->files, &owner, module);
    if (!token)
        g_error("out of memory");
    return g_ptr_array_index(binaries->list, token - 1);
}

void binaries_add_notes(struct binaries *binaries, struct recording *recording)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    g_autoptr(GList) hints =
        g_list_sort(g_hash_table_get_keys(binaries->hints), (GCompareFunc)strcmp);
    for (const GList *hint = hints; hint; hint = hint->next)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE, "%s", (const char *)hint->data);
}

void binaries_add_hint(struct binaries *binaries, const char *hint)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    if (hint)
        g_hash_table_add(binaries->hints, (void *)hint);
}
