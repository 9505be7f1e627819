#include "import/mapped_code.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/debug_file.h"
#include "unwind/x86.h"

enum {
    SMALLEST_PAGE = 4 << 10,
    LARGEST_PAGE = 64 << 10,
    /* Of this many return addresses, one may follow no call: a signal came, or a coroutine began.
     */
    ADDRESSES_A_MISS = 10,
    LONGEST_PATH = 4096,
    LONGEST_FILE_NAME = 255,
};

struct mapped_code {
    struct elf_file *elf;
    struct binary *binary;
    uint64_t bias;
    bool has_returns, checks_calls;
};

void mapped_code_free(struct mapped_code *file)
{
    g_clear_pointer(&file->binary, binary_free);
    elf_file_free(file->elf);
    g_free(file);
}

uint64_t mapped_code_bias(const struct mapped_code *file)
{
    return file->bias;
}

static bool follows_call(const struct mapped_code *file, uint64_t address)
{
    static const uint8_t signal_return[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0};
    uint64_t offset;
    if (!elf_file_offset_of(file->elf, address - file->bias - 1, &offset))
        return false;
    g_autofree uint64_t *before =
        elf_file_read(file->elf, offset + 1 - sizeof *before, sizeof *before);
    if (!before)
        return false;
    if (x86_call_form(*before) != NOT_A_CALL)
        return true;
    g_autofree uint8_t *after = elf_file_read(file->elf, offset + 1, sizeof signal_return);
    return after && memcmp(after, signal_return, sizeof signal_return) == 0;
}

static bool has_calls(const struct mapped_code *file, const GArray *addresses)
{
    size_t misses = 0;
    for (size_t i = 0; file->checks_calls && i < addresses->len; i++)
        misses += !follows_call(file, g_array_index(addresses, uint64_t, i));
    return misses * ADDRESSES_A_MISS <= addresses->len;
}

/* A debug file keeps the addresses of its segments, but not their offsets. */
static bool is_loaded_as(const GElf_Phdr *segment, const struct code_mapping *mapping,
                         uint64_t page)
{
    uint64_t lead = segment->p_vaddr % page;
    uint64_t size = (lead + segment->p_memsz + page - 1) / page * page;
    return size == mapping->end - mapping->start &&
           (*mapping->build_id || segment->p_offset - lead == mapping->offset);
}

static bool find_bias(struct mapped_code *file, const struct code_mapping *mapping)
{
    for (size_t i = 0; i < file->elf->segment_count; i++) {
        const GElf_Phdr *segment = &file->elf->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
            file->bias = mapping->start - segment->p_vaddr / page * page;
            if (is_loaded_as(segment, mapping, page))
                return true;
        }
        /* pprof joins a file's neighbouring mappings. */
        file->bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
        if (*mapping->build_id && segment->p_filesz == segment->p_memsz)
            return true;
    }
    return false;
}

struct search {
    const struct code_mapping *mapping;
    const GArray *addresses;
    const char *objection; /* to the last file that was found */
};

/* Takes over `elf`, which may be NULL. */
static struct mapped_code *consider(struct search *search, struct elf_file *elf)
{
    const struct code_mapping *mapping = search->mapping;
    GElf_Ehdr header = {0};
    if (!elf)
        return NULL;
    gelf_getehdr(elf->elf, &header);
    bool is_x86 = header.e_machine == EM_X86_64 || header.e_machine == EM_386;
    OWNED(mapped_code) file = g_new(struct mapped_code, 1);
    *file = (struct mapped_code){elf, .has_returns = mapping->has_returns,
                                 .checks_calls = mapping->has_returns && is_x86};
    if (*mapping->build_id && g_ascii_strcasecmp(mapping->build_id, elf->build_id ?: "") != 0)
        search->objection = "the file of that name has another build id";
    else if (!find_bias(file, mapping))
        search->objection = "the file of that name is another build, with other segments";
    else if (!has_calls(file, search->addresses))
        search->objection = "the file of that name is another build, with calls in other places";
    else
        return g_steal_pointer(&file);
    return NULL;
}

static struct mapped_code *search_symbol_paths(struct search *search)
{
    /* No ".." leads out of a folder. */
    g_autofree char *path = g_canonicalize_filename(search->mapping->path, "/");
    const char *const tails[] = {path, text_base_name(path)};
    g_auto(GStrv) folders = debug_file_folders();
    struct mapped_code *file = NULL;
    for (char **folder = folders; *folder; folder++) {
        for (size_t i = 0; !file && i < G_N_ELEMENTS(tails); i++) {
            g_autofree char *candidate = g_build_filename(*folder, tails[i], NULL);
            file = consider(search, elf_file_open(-1, candidate));
        }
    }
    return file;
}

static struct mapped_code *search_everywhere(struct search *search, const char *sysroot)
{
    const char *path = search->mapping->path;
    g_autofree char *build_id = g_ascii_strdown(search->mapping->build_id, -1);
    bool has_id = *build_id && !build_id[strspn(build_id, "0123456789abcdef")];
    CLEARED(foreign_root)
    root = foreign_root_make(sysroot ? open(sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1);
    struct mapped_code *file = root.fd >= 0 ? consider(search, elf_file_open(root.fd, path)) : NULL;
    file = file ?: search_symbol_paths(search);
    if (!file && !sysroot)
        file = consider(search, elf_file_open(-1, path));
    if (!file && has_id)
        file = consider(search, debug_file_find(&root, path, build_id, NULL));
    if (file)
        file->binary =
            binary_new(path, file->elf->build_id, fcntl(file->elf->fd, F_DUPFD_CLOEXEC, 0),
                       fcntl(root.fd, F_DUPFD_CLOEXEC, 0));
    return file;
}

struct mapped_code *mapped_code_find(const struct code_mapping *mapping, const GArray *addresses,
                                     const struct import_options *options,
                                     struct recording *recording)
{
    enum {
        MOST_NOTES = 40
    };
    if (!*mapping->path || *mapping->path == '[')
        return NULL;
    if (options->is_upload) {
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "the addresses in an upload are not looked up; 'proclens report FILE "
                           "-o FILE.lens' gives a file with names");
        return NULL;
    }
    struct search search = {mapping, addresses, "it was not found"};
    struct mapped_code *file = search_everywhere(&search, options->sysroot);
    if (!file && recording->notes->len < MOST_NOTES)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "no names for %.*s: %s; see --sysroot and --symbol-path", LONGEST_PATH,
                           mapping->path, search.objection);
    return file;
}

uint32_t *mapped_code_resolve(struct mapped_code *file, const GArray *addresses,
                              struct frames *frames)
{
    const uint64_t *loaded = (const uint64_t *)addresses->data;
    g_autofree uint64_t *own = g_new(uint64_t, addresses->len);
    uint32_t *result = g_new(uint32_t, addresses->len);
    for (size_t i = 0; i < addresses->len; i++)
        own[i] = loaded[i] - file->bias - file->has_returns;
    binary_resolve(file->binary, own, addresses->len, frames, result);
    for (size_t i = 0; file->checks_calls && i < addresses->len; i++)
        if (!follows_call(file, loaded[i]))
            result[i] = 0;
    return result;
}

char *name_for_address(const char *path, uint64_t offset)
{
    const char *name = text_base_name(path);
    return g_strdup_printf("%.*s%s0x%" PRIx64, LONGEST_FILE_NAME, name, *name ? "+" : "", offset);
}
