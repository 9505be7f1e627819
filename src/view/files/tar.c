/* What a command needs to run again: the paths that it found, as this machine has them now. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "view/files/folding.h"
#include "view/files/names.h"
#include "view/files/tar_stream.h"
#include "view/format.h"

struct packing {
    const struct file_set *set;
    struct output *output;
    struct tar_stream *stream;
    int64_t recorded; /* when the last recording ended, in nanoseconds since 1970; or 0 */
    /* The folder of the last member, which is mostly that of the next. */
    uint32_t folder;
    int folder_fd;
};

static void packing_clear(const struct packing *packing)
{
    if (packing->folder_fd >= 0)
        close(packing->folder_fd);
}

static bool was_there(const struct file_entry *entry)
{
    const unsigned made = PROFILE_BIT(FILES_OUTPUTS) | PROFILE_BIT(FILES_SCRATCH);
    return (entry->facts.flags & PATH_EXISTED) ||
           !(entry->facts.profiles & (made | PROFILE_BIT(FILES_MISSING)));
}

/* An output that is only overwritten is not needed, but its directory is. */
static bool is_needed(const struct file_set *set, uint32_t index)
{
    const unsigned found = PROFILE_BIT(FILES_INPUTS) | PROFILE_BIT(FILES_PROBED) |
                           PROFILE_BIT(FILES_LISTED) | PROFILE_BIT(FILES_EXECUTED);
    const struct file_entry *entry = &set->entries[index];
    bool is_device = entry->facts.type == FILE_TYPE_OTHER;
    return file_set_has(set, index) && ((entry->kept & found) || is_device) && was_there(entry);
}

/* Of the kernel's files only the mount points are packed, and devices that any machine has. */
static bool is_portable(const struct file_set *set, const struct file_entry *entry)
{
    static const char *const devices[] = {"null", "zero", "full", "random", "urandom", "tty", NULL};
    const struct file_entry *parent = &set->entries[entry->parent];
    return file_entry_is_virtual(entry) ||
           (parent->parent == 0 && g_str_equal(parent->name, "dev") &&
            g_strv_contains(devices, entry->name));
}

static bool *choose_members(const struct file_set *set)
{
    const unsigned present = EVERY_FILE_PROFILE & ~PROFILE_BIT(FILES_MISSING);
    g_autofree bool *is_virtual = file_set_mark_virtual(set);
    g_autofree bool *holds = g_new0(bool, set->count);
    bool *chosen = g_new0(bool, set->count);
    for (uint32_t i = set->count - 1; i > 0; i--) {
        const struct file_entry *entry = &set->entries[i];
        bool is_container = holds[i];
        holds[entry->parent] |= is_container || (file_set_has(set, i) && (entry->kept & present));
        chosen[i] = is_virtual[i]
                        ? is_portable(set, entry) && (is_container || file_set_has(set, i))
                        : is_needed(set, i) || (is_container && was_there(entry));
    }
    return chosen;
}

static bool has_changed(const struct packing *packing, const struct path_facts *facts,
                        const struct stat *status)
{
    if (!path_is_in(facts, FILES_INPUTS) || S_ISCHR(status->st_mode) || S_ISDIR(status->st_mode))
        return false;
    if (!S_ISREG(status->st_mode))
        return facts->type == FILE_TYPE_REGULAR;
    return path_is_in(facts, FILES_OUTPUTS) ||
           (facts->old_size != METRIC_UNKNOWN && facts->old_size != status->st_size) ||
           (packing->recorded && status->st_ctim.tv_sec <= INT64_MAX / SECOND - 1 &&
            status->st_ctim.tv_sec * SECOND + status->st_ctim.tv_nsec > packing->recorded);
}

/* Fills in all but the name. Returns false, with errno set, if the path cannot be packed. */
static bool open_member(struct packing *packing, uint32_t folder, const char *path,
                        struct tar_member *member, char target[PATH_MAX])
{
    if (packing->folder_fd >= 0 && packing->folder != folder)
        close(g_steal_fd(&packing->folder_fd));
    if (packing->folder_fd < 0 && (packing->folder_fd = folder_open_above(path)) < 0)
        return false;
    packing->folder = folder;
    int location =
        openat(packing->folder_fd, text_base_name(path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (location < 0)
        return false;
    fstat(location, &member->status);
    if (S_ISREG(member->status.st_mode) && member->status.st_size)
        return (member->content = file_open_located(location, &member->status)) >= 0;
    ssize_t length = readlinkat(location, "", target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
    close(location);
    return true;
}

/* `*is_directory` tells whether one was packed, so that nothing is unpacked through a link. */
static gboolean pack(struct packing *packing, uint32_t index, const char *path, bool *is_directory,
                     GError **error)
{
    const struct file_entry *entry = &packing->set->entries[index];
    char target[PATH_MAX] = "";
    struct tar_member member = {.name = path + 1, .target = target, .content = -1};
    if (!open_member(packing, entry->parent, path, &member, target)) {
        output_warn(packing->output, "%s is not in the archive: %s", path, g_strerror(errno));
        return TRUE;
    }
    if (S_ISSOCK(member.status.st_mode) || S_ISBLK(member.status.st_mode))
        return TRUE;
    if (S_ISCHR(member.status.st_mode) && geteuid() != 0)
        output_warn(packing->output,
                    "%s is a device: without root, unpack with --exclude=%s and bind /dev", path,
                    path + 1);
    if (has_changed(packing, &entry->facts, &member.status) ||
        (*entry->target && !g_str_equal(entry->target, member.target)))
        output_warn(packing->output, "%s has changed since it was read, and is packed as it is now",
                    path);
    *is_directory = S_ISDIR(member.status.st_mode);
    gboolean added = tar_stream_add(packing->stream, &member, error);
    if (member.content >= 0)
        close(member.content);
    return added;
}

static int64_t find_end(const struct file_set *set)
{
    int64_t end = 0;
    for (size_t i = 0; i < set->source_count; i++) {
        const struct recording *recording = set->sources[i].table->recording;
        if (recording->start_time)
            end = MAX(end, metric_add(recording->start_time, recording->duration));
    }
    return end;
}

/* Only a damaged recording has another. */
static bool is_component(const char *name)
{
    return !strchr(name, '/') && !g_strv_contains((const char *[]){"", ".", "..", NULL}, name);
}

/* Sorted, so that the same files give the same archive. */
static GArray *list_members(const struct file_set *set, GStringChunk *paths)
{
    g_autofree bool *chosen = choose_members(set);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct labelled_entry));
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t i = 1; i < set->count; i++)
        if (chosen[i] && is_component(set->entries[i].name))
            labelled_entries_add(list, paths, file_set_path(set, i, path), i);
    labelled_entries_sort(list);
    return list;
}

/* A command that uses no relative path leaves its first directory out of the recording's tree. */
static gboolean pack_start(const struct packing *packing, const bool *is_directory, GError **error)
{
    const GArray *images = packing->set->sources[0].table->recording->images;
    const char *start = images->len ? g_array_index(images, struct image, 0).directory : NULL;
    if (!start || *start != '/')
        return TRUE;
    g_auto(GStrv) names = g_strsplit(start + 1, "/", -1);
    g_autoptr(GString) path = g_string_new(NULL);
    for (char **name = names; *name && is_component(*name); name++) {
        g_string_append_printf(path, "/%s", *name);
        uint32_t entry = file_set_find(packing->set, path->str);
        struct tar_member member = {.name = path->str + 1, .content = -1};
        if (entry != NO_ENTRY && is_directory[entry])
            continue;
        if (lstat(path->str, &member.status) != 0 || !S_ISDIR(member.status.st_mode))
            break;
        if (!tar_stream_add(packing->stream, &member, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_archive(const struct view *view, bool compresses, struct output *output,
                              GError **error)
{
    const struct file_set *set = view->files;
    OWNED(tar_stream) stream = tar_stream_new(output, compresses, error);
    if (!stream)
        return FALSE;
    CLEARED(packing) packing = {set, output, stream, find_end(set), .folder_fd = -1};
    g_autoptr(GStringChunk) paths = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) members = list_members(set, paths);
    g_autofree bool *is_directory = g_new0(bool, set->count);
    is_directory[0] = true;
    for (size_t i = 0; i < members->len && !output->failure; i++) {
        const struct labelled_entry *member = &g_array_index(members, struct labelled_entry, i);
        if (!is_directory[set->entries[member->entry].parent])
            output_warn(output, "%s is not in the archive: nor is its directory", member->label);
        else if (!pack(&packing, member->entry, member->label, &is_directory[member->entry], error))
            return FALSE;
    }
    return pack_start(&packing, is_directory, error) && tar_stream_finish(stream, error);
}

gboolean tar_write(const struct view *view, struct output *output, GError **error)
{
    return write_archive(view, false, output, error);
}

gboolean tar_gzip_write(const struct view *view, struct output *output, GError **error)
{
    return write_archive(view, true, output, error);
}
