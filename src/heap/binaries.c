#include "heap/binaries.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "heap/advice.h"
#include "machine/maps.h"
#include "machine/process.h"
#include "probe/heap_reader.h"

#define DELETED " (deleted)"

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
    char **maps; /* its lines, read when first needed */
};

static bool find_mapping(struct admission *admission, uint64_t address, struct maps_line *mapping)
{
    if (!admission->maps) {
        g_autofree char *text = process_read(admission->image->process_fd, "maps", NULL);
        admission->maps = g_strsplit(text ?: "", "\n", -1);
    }
    for (char **line = admission->maps; *line; line++)
        if (maps_line_parse(*line, mapping) && mapping->start <= address && address < mapping->end)
            return mapping->inode != 0;
    return false;
}

/* With `inode` 0, any regular file will do. */
static int open_regular(int folder_fd, const char *path, uint64_t inode)
{
    struct stat status;
    int fd = file_open_located(openat(folder_fd, path, O_PATH | O_CLOEXEC), &status);
    if (fd < 0 || !inode || status.st_ino == inode)
        return fd;
    close(fd);
    return -1;
}

/* Without root only the executable can be had once it is deleted. */
static int open_mapped(int process_fd, const struct maps_line *mapping, const char *path,
                       bool has_build_id)
{
    g_autofree char *link =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    g_autofree char *in_root = g_strconcat("root/", path, NULL);
    const char *const ways[] = {link, "exe", in_root, path};
    int fd = -1;
    for (size_t i = 0; mapping->inode && fd < 0 && i < G_N_ELEMENTS(ways); i++)
        fd = open_regular(process_fd, ways[i], mapping->inode);
    /* Some file systems show another inode in maps. The build id is checked later. */
    if (fd < 0 && has_build_id && (fd = open_regular(process_fd, in_root, 0)) < 0)
        fd = open_regular(AT_FDCWD, path, 0);
    return fd;
}

static int open_foreign_root(int process_fd)
{
    struct stat ours, theirs;
    if (stat("/proc/self/ns/mnt", &ours) != 0 || fstatat(process_fd, "ns/mnt", &theirs, 0) != 0 ||
        ours.st_ino == theirs.st_ino)
        return -1;
    return openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static uint32_t admit_one(struct admission *admission, const struct heap_module *module)
{
    const struct heap_image *image = admission->image;
    g_autofree char *build_id = build_id_of(module);
    g_autofree char *path = module->path[0] ? g_strndup(module->path, sizeof module->path)
                                            : g_strdup(image->about.executable);
    const char *hint = advice_for_runtime(path, image->process_fd);
    if (hint)
        g_hash_table_add(admission->binaries->hints, (void *)hint);
    g_autofree char *key = build_id ? g_strconcat(build_id, " ", path, NULL) : NULL;
    if (key && find_token(admission->binaries, key))
        return find_token(admission->binaries, key);

    struct maps_line mapping = {0};
    if (find_mapping(admission, module->start, &mapping)) {
        bool deleted = g_str_has_suffix(mapping.name, DELETED);
        g_free(path);
        path = g_strndup(mapping.name, strlen(mapping.name) - (deleted ? strlen(DELETED) : 0));
    } else {
        mapping.inode = 0;
    }
    int fd = open_mapped(image->process_fd, &mapping, path, build_id);
    if (!key) {
        struct stat status = {0};
        fstat(fd, &status);
        key = g_strdup_printf("%lx:%lx:%lx.%lx %s", status.st_dev, status.st_ino,
                              status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
    }
    uint32_t token = find_token(admission->binaries, key);
    if (token && fd >= 0)
        close(fd);
    return token
               ?: add(admission->binaries, key,
                      binary_new(path, build_id, fd, open_foreign_root(image->process_fd)));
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
    g_strfreev(admission.maps);
    __atomic_store_n(&image->head->modules_known, image->modules_known, __ATOMIC_RELEASE);
    syscall(SYS_futex, &image->head->modules_known, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

struct binary *binaries_find(struct binaries *binaries, const struct heap_module *module)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&binaries->lock);
    uint32_t token = module->token;
    if (!token || token > binaries->list->len) {
        g_autofree char *build_id = build_id_of(module);
        g_autofree char *path = g_strndup(module->path, sizeof module->path);
        g_autofree char *key = g_strconcat("late ", build_id ?: "", " ", path, NULL);
        token = find_token(binaries, key)
                    ?: add(binaries, key,
                           binary_new(*path ? path : "[executable]", build_id,
                                      build_id ? open_regular(AT_FDCWD, path, 0) : -1, -1));
    }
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
