#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/settings.h"
#include "base/text.h"
#include "symbols/debuginfod.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define CHECKSUM_CHUNK (1 << 20)

struct search {
    const struct foreign_root *root;
    bool below_root_only;
    bool distrusts_paths;              /* another machine chose them */
    const struct debug_source *source; /* or NULL */
    const char *build_id;
    uint32_t checksum; /* stands in where there is no build id */
    GPtrArray *paths;
    const char *binary_path; /* NULL in a search for a shared file */
    struct elf_file
        *without_dwarf; /* a match with symbols or strings alone, kept as a last resort */
};

static bool names_a_file(const char *build_id)
{
    return build_id && strlen(build_id) > 2;
}

static bool has_checksum(const struct elf_file *file, uint32_t expected)
{
    uLong checksum = 0;
    uint64_t size = (uint64_t)file->status.st_size;
    for (uint64_t offset = 0; offset < size; offset += CHECKSUM_CHUNK) {
        uInt count = (uInt)MIN(size - offset, CHECKSUM_CHUNK);
        g_autofree Bytef *chunk = elf_file_read(file, offset, count);
        if (!chunk)
            return false;
        checksum = crc32(checksum, chunk, count);
    }
    return checksum == expected;
}

static bool is_same_build(const struct search *search, const struct elf_file *file)
{
    return search->build_id ? g_strcmp0(file->build_id, search->build_id) == 0
                            : has_checksum(file, search->checksum);
}

/* Takes over `candidate`, and gives it back if it ends the search. */
static struct elf_file *consider(struct search *search, struct elf_file *candidate)
{
    OWNED(elf_file) file = candidate;
    if (!file || !is_same_build(search, file))
        return NULL;
    if (elf_file_has_dwarf(file))
        return g_steal_pointer(&file);
    if (!search->without_dwarf)
        search->without_dwarf = g_steal_pointer(&file);
    return NULL;
}

static struct elf_file *search_below(struct search *search, int root_fd)
{
    struct elf_file *found = NULL;
    for (guint i = 0; !found && i < search->paths->len; i++)
        found = consider(search, elf_file_open(root_fd, search->paths->pdata[i]));
    return found;
}

static struct elf_file *open_held(const struct foreign_root *root, size_t index)
{
    struct elf_file *file = elf_file_borrow(root->held[index]);
    if (file)
        file->is_fetched = root->is_remote;
    return file;
}

static struct elf_file *search_foreign_root(struct search *search)
{
    const struct foreign_root *root = search->root;
    struct elf_file *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(root->held); i++)
        found = consider(search, open_held(root, i));
    return found || root->fd < 0 ? found : search_below(search, root->fd);
}

static struct elf_file *search_source(struct search *search)
{
    const struct debug_source *source = search->source;
    struct elf_file *found = NULL;
    for (guint i = 0; !found && i < search->paths->len; i++)
        found = consider(search, source->fetch(source->process_fd, search->paths->pdata[i]));
    return found;
}

/* Of another machine's paths, only the first is of our own making: that by build id. */
static struct elf_file *search_own_root(struct search *search)
{
    if (!search->distrusts_paths)
        return search_below(search, -1);
    return names_a_file(search->build_id)
               ? consider(search, elf_file_open(-1, search->paths->pdata[0]))
               : NULL;
}

static GPtrArray *added_folders;

void debug_file_add_folder(const char *folder)
{
    added_folders = added_folders ?: g_ptr_array_new();
    g_ptr_array_add(added_folders, g_strdup(folder));
}

char **debug_file_folders(void)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_auto(GStrv) set = settings_get(SETTING_SYMBOL_PATHS);
    for (size_t i = 0; added_folders && i < added_folders->len; i++)
        g_strv_builder_add(folders, added_folders->pdata[i]);
    g_strv_builder_addv(folders, (const char **)set);
    return g_strv_builder_end(folders);
}

/* Such a folder can be laid out as DEBUG_ROOT or as the whole file system, or be flat. */
static struct elf_file *search_folder(struct search *search, const char *folder, const char *given)
{
    g_autofree char *path =
        g_canonicalize_filename(given, "/"); /* no ".." leads out of the folder */
    bool is_debug = g_str_has_prefix(path, DEBUG_ROOT "/");
    const char *const tails[] = {is_debug ? path + strlen(DEBUG_ROOT) : path, text_base_name(path)};
    struct elf_file *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(tails); i++) {
        g_autofree char *candidate = g_build_filename(folder, tails[i], NULL);
        found = consider(search, elf_file_open(-1, candidate));
    }
    return found;
}

/* A copy of the binary that was not stripped serves too, if a build id can vouch for it. */
static struct elf_file *search_symbol_paths(struct search *search)
{
    g_auto(GStrv) folders = debug_file_folders();
    struct elf_file *found = NULL;
    for (char **folder = folders; !found && *folder; folder++) {
        for (guint i = 0; !found && i < search->paths->len; i++)
            found = search_folder(search, *folder, search->paths->pdata[i]);
        if (found || !search->binary_path || !search->build_id)
            continue;
        g_autofree char *beside = g_strconcat(search->binary_path, ".debug", NULL);
        found = search_folder(search, *folder, beside)
                    ?: search_folder(search, *folder, search->binary_path);
    }
    return found;
}

static struct elf_file *search_everywhere(struct search *search)
{
    struct elf_file *found = search_foreign_root(search);
    if (!found && !search->below_root_only)
        found = search_own_root(search) ?: search_symbol_paths(search);
    if (!found && !search->below_root_only && search->build_id)
        found = consider(search, elf_file_new(debuginfod_fetch(search->build_id)));
    if (!found && search->source)
        found = search_source(search);
    OWNED(elf_file) last_resort = search->without_dwarf;
    return found ?: g_steal_pointer(&last_resort);
}

static GPtrArray *paths_by_build_id(const char *build_id)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (names_a_file(build_id))
        g_ptr_array_add(
            paths, g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2));
    return paths;
}

static struct elf_file *find_debug(struct search search, const char *path, const char *build_id,
                                   const struct elf_file *binary)
{
    g_autoptr(GPtrArray) paths = paths_by_build_id(build_id);
    search.build_id = build_id;
    search.paths = paths;
    search.binary_path = path;
    search.distrusts_paths = search.root->is_remote;
    const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &search.checksum) : NULL;
    if (link) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_ptr_array_add(paths, g_build_filename(folder, link, NULL));
        g_ptr_array_add(paths, g_build_filename(folder, ".debug", link, NULL));
        g_ptr_array_add(paths, g_build_filename(DEBUG_ROOT, folder, link, NULL));
    }
    return search_everywhere(&search);
}

static struct elf_file *find_shared(struct search search, const struct elf_file *debug)
{
    struct cursor link = elf_section_bytes(elf_file_section_named(debug, ".gnu_debugaltlink"));
    const char *name = cursor_string(&link);
    g_autofree char *build_id = build_id_format(link);
    if (!build_id)
        return NULL;
    g_autoptr(GPtrArray) paths = paths_by_build_id(build_id);
    g_autofree char *folder =
        g_path_is_absolute(name) || debug->is_fetched ? g_strdup("/") : elf_file_folder(debug);
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    search.build_id = build_id;
    search.paths = paths;
    search.distrusts_paths = debug->is_fetched;
    return search_everywhere(&search);
}

struct elf_file *debug_file_find(const struct foreign_root *root, const char *path,
                                 const char *build_id, const struct elf_file *binary)
{
    return find_debug((struct search){.root = root}, path, build_id, binary);
}

struct elf_file *debug_file_find_shared(const struct foreign_root *root,
                                        const struct elf_file *debug)
{
    return find_shared((struct search){.root = root}, debug);
}

struct foreign_root foreign_root_make(int fd)
{
    return (struct foreign_root){.fd = fd, .held = {-1, -1}};
}

void foreign_root_clear(struct foreign_root *root)
{
    const int fds[] = {root->fd, root->held[0], root->held[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    *root = foreign_root_make(-1);
}

static int hold(const struct foreign_root *root, const struct elf_file *file)
{
    return file && file->is_fetched == root->is_remote ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static void hold_both(struct foreign_root *root, struct search search, const char *path,
                      const char *build_id, const struct elf_file *binary)
{
    search.root = root;
    OWNED(elf_file)
    debug =
        binary && elf_file_has_dwarf(binary) ? NULL : find_debug(search, path, build_id, binary);
    OWNED(elf_file) shared = debug || binary ? find_shared(search, debug ?: binary) : NULL;
    root->held[0] = hold(root, debug);
    root->held[1] = hold(root, shared);
}

void foreign_root_hold(struct foreign_root *root, const char *path, const char *build_id,
                       const struct elf_file *binary)
{
    hold_both(root, (struct search){.below_root_only = true}, path, build_id, binary);
}

void foreign_root_fetch(struct foreign_root *root, const struct debug_source *source,
                        const char *path, const char *build_id, const struct elf_file *binary)
{
    hold_both(root, (struct search){.source = source}, path, build_id, binary);
}
