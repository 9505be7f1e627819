#include "heap/binaries.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "heap/advice.h"
#include "machine/mapped_file.h"
#include "machine/smaps.h"
#include "probe/heap_reader.h"

struct binaries {
    GMutex lock;
    GPtrArray *list;    /* of struct binary; a token is an index plus 1 */
    GHashTable *tokens; /* by what tells the file apart */
    GHashTable *hints;  /* a set of constant strings */
};

struct binaries *binaries_new(void)
{
    struct binaries *binaries = g_new0(struct binaries, 1);
    binaries->list = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free);
    binaries->tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    binaries->hints = g_hash_table_new(NULL, NULL);
    return binaries;
}

void binaries_free(struct binaries *binaries)
{
    g_ptr_array_unref(binaries->list);
    g_hash_table_unref(binaries->tokens);
    g_hash_table_unref(binaries->hints);
    g_mutex_clear(&binaries->lock);
    g_free(binaries);
}

static char *build_id_of(const struct heap_module *module)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(module->build_id_size, sizeof module->build_id); i++)
        g_string_append_printf(text, "%02x", module->build_id[i]);
    return g_string_free(text, text->len == 0);
}

static uint32_t find_token(struct binaries *binaries, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(binaries->tokens, key));
}

static uint32_t add(struct binaries *binaries, const char *key, struct binary *binary)
{
    g_ptr_array_add(binaries->list, binary);
    g_hash_table_insert(binaries->tokens, g_strdup(key), GUINT_TO_POINTER(binaries->list->len));
    return binaries->list->len;
}

/* One round of admitting an image's modules. */
struct admission {
    struct binaries *binaries;
    const struct heap_image *image;
    GArray *mappings; /* read when first needed */
};

static const struct mapping *find_mapping(struct admission *admission, uint64_t address)
{
    if (!admission->mappings)
        admission->mappings =
            smaps_read(admission->image->process_fd, false, NULL) ?: mappings_new();
    const struct mapping *mapping = mappings_find(admission->mappings, address);
    return mapping && mapping->inode ? mapping : NULL;
}

/* Where the process's mappings are hidden from us or gone. The build id is checked later. */
static int open_by_name(int process_fd, const char *path)
{
    g_autofree char *seen = g_strconcat(*path == '/' ? "root" : "cwd/", path, NULL);
    struct stat status;
    int fd = file_open_located(openat(process_fd, seen, O_PATH | O_CLOEXEC), &status);
    return fd >= 0 ? fd : file_open_located(open(path, O_PATH | O_CLOEXEC), &status);
}

static char *key_without_build_id(int fd, const char *path)
{
    struct stat status = {0};
    fstat(fd, &status);
    return g_strdup_printf("%lx:%lx:%lx.%lx %s", status.st_dev, status.st_ino,
                           status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
}

static uint32_t admit_one(struct admission *admission, const struct heap_module *module)
{
    struct binaries *binaries = admission->binaries;
    int process_fd = admission->image->process_fd;
    g_autofree char *build_id = build_id_of(module);
    g_autofree char *name = module->path[0] ? g_strndup(module->path, sizeof module->path)
                                            : g_strdup(admission->image->about.executable);
    const char *hint = advice_for_runtime(name, process_fd);
    if (hint)
        g_hash_table_add(binaries->hints, (void *)hint);
    g_autofree char *key = build_id ? g_strconcat(build_id, " ", name, NULL) : NULL;
    if (key && find_token(binaries, key))
        return find_token(binaries, key);

    const struct mapping *mapping =
        module->unloaded ? NULL : find_mapping(admission, module->start);
    const char *path = mapping ? mapping->name : name;
    int fd = mapping ? mapped_file_open(process_fd, mapping) : -1;
    if (fd < 0 && build_id)
        fd = open_by_name(process_fd, path);
    key = key ?: key_without_build_id(fd, path);
    uint32_t token = find_token(binaries, key);
    if (token && fd >= 0)
        close(fd);
    return token
               ?: add(binaries, key,
                      binary_new(path, build_id, fd, mapped_file_foreign_root(process_fd)));
}

void binaries_admit(struct binaries *binaries, struct heap_image *image)
{
    if (__atomic_load_n(&image->head->last[HEAP_MODULES], __ATOMIC_ACQUIRE) < image->modules_known)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    struct admission admission = {binaries, image, NULL};
    struct heap_scan scan;
    heap_scan_start(&scan, image->state_fd, HEAP_MODULES, image->modules_known,
                    heap_read_count(image->state_fd, HEAP_MODULES));
    for (const struct heap_module *modules; (modules = heap_scan_next(&scan));) {
        uint64_t offset = heap_entry_offset(image->state_fd, HEAP_MODULES, scan.first);
        for (size_t i = 0; offset && i < scan.count; i++, offset += sizeof *modules) {
            uint32_t token = modules[i].token ?: admit_one(&admission, &modules[i]);
            if (pwrite(image->state_fd, &token, sizeof token,
                       (off_t)(offset + offsetof(struct heap_module, token))) < 0)
                break;
        }
        image->modules_known = scan.first + scan.count;
    }
    g_clear_pointer(&admission.mappings, g_array_unref);
    __atomic_store_n(&image->head->modules_known, image->modules_known, __ATOMIC_RELEASE);
    syscall(SYS_futex, &image->head->modules_known, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

struct binary *binaries_find(struct binaries *binaries, const struct heap_image *image,
                             const struct heap_module *module)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    uint32_t token = image->is_foreign ? 0 : module->token;
    struct admission admission = {binaries, image, NULL};
    if (!token || token > binaries->list->len)
        token = admit_one(&admission, module);
    g_clear_pointer(&admission.mappings, g_array_unref);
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
