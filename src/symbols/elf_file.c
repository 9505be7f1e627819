#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

char *build_id_format(struct cursor bytes)
{
    if (!cursor_left(&bytes))
        return NULL;
    GString *text = g_string_new(NULL);
    while (cursor_left(&bytes))
        g_string_append_printf(text, "%02x", (unsigned)cursor_unsigned(&bytes, 1));
    return g_string_free(text, FALSE);
}

static void read_segments(struct elf_file *file)
{
    size_t count;
    if (elf_getphdrnum(file->elf, &count) != 0)
        return;
    file->segments = g_new(GElf_Phdr, count);
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &file->segments[i]); i++)
        file->segment_count++;
}

static void read_sections(struct elf_file *file)
{
    size_t count, names;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
        return;
    file->sections = g_new(struct elf_section, count);
    for (; file->section_count < count; file->section_count++) {
        struct elf_section *section = &file->sections[file->section_count];
        section->handle = elf_getscn(file->elf, file->section_count);
        if (!gelf_getshdr(section->handle, &section->header))
            return;
        section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
    }
}

struct elf_file *elf_file_new(int fd)
{
    if (fd < 0)
        return NULL;
    OWNED(elf_file) file = g_new0(struct elf_file, 1);
    file->fd = fd;
    if (fstat(fd, &file->status) != 0 || !S_ISREG(file->status.st_mode))
        return NULL;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF)
        return NULL;
    read_segments(file);
    read_sections(file);
    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0)
        file->build_id = build_id_format(cursor_over(build_id, (size_t)size));
    return g_steal_pointer(&file);
}

struct elf_file *elf_file_borrow(int fd)
{
    return elf_file_new(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

/* O_PATH finds a file without opening it, which for a device can block or have effects. */
static int locate(int root_fd, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    if (root_fd < 0)
        return open(path, (int)how.flags);
    int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM))
        return openat(root_fd, path + strspn(path, "/"), (int)how.flags);
    return fd;
}

struct elf_file *elf_file_open(int root_fd, const char *path)
{
    struct stat status;
    int fd = file_open_located(locate(root_fd, path), &status);
    return elf_file_new(fd);
}

void elf_file_free(struct elf_file *file)
{
    elf_end(file->elf);
    close(file->fd);
    g_free(file->build_id);
    g_free(file->segments);
    g_free(file->sections);
    g_free(file);
}

bool elf_file_changed_since(const struct elf_file *file, const struct stat *status)
{
    struct stat now;
    return fstat(file->fd, &now) != 0 || now.st_size != status->st_size ||
           now.st_mtim.tv_sec != status->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != status->st_mtim.tv_nsec;
}

char *elf_file_folder(const struct elf_file *file)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file->fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    return g_path_get_dirname(path ?: "/");
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section_named(file, ".debug_info") ||
           elf_file_section_named(file, ".zdebug_info");
}

Elf_Scn *elf_file_section_named(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section *section = &file->sections[i];
        if (section->header.sh_type != SHT_NOBITS && g_str_equal(section->name, name))
            return section->handle;
    }
    return NULL;
}

Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].header.sh_type == type)
            return file->sections[i].handle;
    return NULL;
}

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    return NULL;
}

struct cursor elf_section_bytes(Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over("", 0);
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const GElf_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
            *offset = segment->p_offset + (address - segment->p_vaddr);
            return true;
        }
    }
    return false;
}

void *elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    uint64_t file_size = (uint64_t)file->status.st_size;
    if (offset > file_size || size > file_size - offset)
        return NULL;
    g_autofree void *bytes = g_try_malloc(size);
    if (!bytes || pread(file->fd, bytes, size, (off_t)offset) != (ssize_t)size)
        return NULL;
    return g_steal_pointer(&bytes);
}
