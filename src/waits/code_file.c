#include "waits/code_file.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/bus_guard.h"
#include "symbols/elf_file.h"
#include "unwind/eh_frame.h"
#include "unwind/go_table.h"

/* The loader's first instructions have no unwind data, and call the libraries' constructors. */
#define LOADER_ENTRY_SIZE 128

struct code_file {
    struct binary *binary;
    int fd; /* the binary's */
    bool is_read, is_native, is_loader;
    uint64_t entry;
    GArray *loads; /* of GElf_Phdr, each within the file */
    uint8_t *bytes;
    size_t size;
    struct unwind_table table;
    GArray *index; /* of struct unwind_entry, for a file without .eh_frame_hdr; else NULL */
    bool lacks_index;
    uint64_t frames_size;
    struct go_table go;
};

struct code_file *code_file_new(const char *path, int fd, int root_fd)
{
    struct code_file *file = g_new(struct code_file, 1);
    *file = (struct code_file){.binary = binary_new(path, NULL, fd, root_fd),
                               .fd = fd,
                               .is_loader = g_str_has_prefix(basename(path), "ld-linux"),
                               .loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr))};
    return file;
}

/* Every process of one architecture has the same vdso, and its section headers come last. */
struct code_file *code_file_new_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives it as a number */
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0 &&
        write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) < 0) {
        close(fd);
        fd = -1;
    }
    return code_file_new("[vdso]", fd, -1);
}

void code_file_free(struct code_file *file)
{
    if (file->bytes)
        munmap(file->bytes, file->size);
    g_clear_pointer(&file->index, g_array_unref);
    g_array_unref(file->loads);
    binary_free(file->binary);
    g_free(file);
}

struct binary *code_file_binary(const struct code_file *file)
{
    return file->binary;
}

static const GElf_Phdr *load_at(const struct code_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(file->loads, GElf_Phdr, i);
        if (address - load->p_vaddr < load->p_filesz)
            return load;
    }
    return NULL;
}

static struct cursor bytes_at(const struct code_file *file, uint64_t address)
{
    const GElf_Phdr *load = load_at(file, address);
    if (!load)
        return cursor_over("", 0);
    uint64_t skipped = address - load->p_vaddr;
    return cursor_over(file->bytes + load->p_offset + skipped, load->p_filesz - skipped);
}

/* The size and the address are 0 if there is none. */
static GElf_Shdr section_named(const struct elf_file *elf, const char *name)
{
    GElf_Shdr section = {0};
    gelf_getshdr(elf_file_section_named(elf, name), &section);
    return section;
}

static struct cursor section_bytes(const struct code_file *file, const struct elf_file *elf,
                                   const char *name)
{
    GElf_Shdr section = section_named(elf, name);
    struct cursor bytes = bytes_at(file, section.sh_addr);
    return cursor_slice(&bytes, section.sh_size);
}

static void find_go_table(struct code_file *file, const struct elf_file *elf)
{
    struct cursor table = section_bytes(file, elf, ".gopclntab");
    if (!cursor_left(&table))
        table = section_bytes(file, elf, ".data.rel.ro.gopclntab");
    file->go = go_table_make(table, section_bytes(file, elf, ".go.module"));
}

static void find_table(struct code_file *file, const struct elf_file *elf)
{
    const GElf_Phdr *header = elf_file_segment_of_type(elf, PT_GNU_EH_FRAME);
    GElf_Shdr frames = section_named(elf, ".eh_frame");
    uint64_t address = header ? header->p_vaddr : frames.sh_addr;
    const GElf_Phdr *load = address ? load_at(file, address) : NULL;
    if (!load)
        return;
    file->table = (struct unwind_table){.bytes = file->bytes + load->p_offset,
                                        .size = load->p_filesz,
                                        .address = load->p_vaddr,
                                        .header = address};
    file->lacks_index = !header;
    file->frames_size = frames.sh_size;
}

/* Mapping the file costs the same for any size, where its tables can have megabytes. */
static void read_layout(struct code_file *file)
{
    if (file->is_read)
        return;
    file->is_read = true;
    OWNED(elf_file) elf = elf_file_borrow(file->fd);
    if (!elf)
        return;
    file->size = (size_t)elf->status.st_size;
    void *bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (bytes == MAP_FAILED)
        return;
    file->bytes = bytes;
    for (const GElf_Phdr *load = elf->segments; load < elf->segments + elf->segment_count; load++)
        if (load->p_type == PT_LOAD && load->p_offset <= file->size &&
            load->p_filesz <= file->size - load->p_offset)
            g_array_append_vals(file->loads, load, 1);
    GElf_Ehdr header;
    file->is_native = gelf_getehdr(elf->elf, &header) && header.e_machine == EM_X86_64;
    file->entry = file->is_native ? header.e_entry : 0;
    find_table(file, elf);
    bus_guard_begin();
    find_go_table(file, elf);
    bus_guard_end();
}

/* A mapping starts at a page, which may be before its segment does. */
uint64_t code_file_address(struct code_file *file, uint64_t offset)
{
    read_layout(file);
    for (size_t i = 0; i < file->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(file->loads, GElf_Phdr, i);
        if (load->p_flags & PF_X && offset >= load->p_offset - load->p_offset % getpagesize() &&
            offset < load->p_offset + load->p_filesz)
            return offset - load->p_offset + load->p_vaddr;
    }
    return offset;
}

bool code_file_has_variable(struct code_file *file, uint64_t address)
{
    read_layout(file);
    for (size_t i = 0; i < file->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(file->loads, GElf_Phdr, i);
        if (load->p_flags & PF_W && address - load->p_vaddr < load->p_memsz)
            return true;
    }
    return false;
}

struct cursor code_file_bytes(struct code_file *file, uint64_t address)
{
    return bytes_at(file, address);
}

static int by_function(const void *a, const void *b)
{
    int32_t first = ((const struct unwind_entry *)a)->function;
    int32_t second = ((const struct unwind_entry *)b)->function;
    return (first > second) - (first < second);
}

static const struct unwind_table *table_of(struct code_file *file)
{
    if (file->lacks_index && !file->index) {
        file->index = g_array_new(FALSE, FALSE, sizeof(struct unwind_entry));
        struct unwind_entry entry;
        for (uint64_t at = 0; eh_frame_next(&file->table, file->frames_size, &at, &entry);)
            g_array_append_val(file->index, entry);
        g_array_sort(file->index, by_function);
        file->table.entries = (const struct unwind_entry *)file->index->data;
        file->table.entry_count = file->index->len;
    }
    return file->table.bytes && file->is_native ? &file->table : NULL;
}

struct unwind_rule code_file_rule(struct code_file *file, uint64_t address, unsigned saved)
{
    const struct unwind_table *table = table_of(file);
    if (file->bytes && !file->is_native)
        return (struct unwind_rule){.kind = UNWIND_UNREADABLE};
    struct unwind_rule rule = go_table_find_rule(&file->go, address);
    if (table && rule.kind == UNWIND_NO_DATA)
        rule = unwind_find_rule(table, address, saved);
    if (rule.kind == UNWIND_NO_DATA && file->is_loader && address - file->entry < LOADER_ENTRY_SIZE)
        rule.kind = UNWIND_OUTERMOST;
    return rule;
}

bool code_file_function(struct code_file *file, uint64_t address, uint64_t *start, uint64_t *size)
{
    const struct unwind_table *table = table_of(file);
    struct frame_description description;
    if (!table || !eh_frame_find(table, address, &description))
        return false;
    *start = description.start;
    *size = description.size;
    return true;
}
