#include "heap/attach/library_image.h"

#include <gelf.h>
#include <unistd.h>

#include "base/carried.h"
#include "base/library.h"
#include "heap/image.h"
#include "wire/heap_attach.h"

static void read_symbols(Elf *elf, struct library_image *image)
{
    GElf_Shdr header = {0};
    Elf_Scn *section = NULL;
    while (header.sh_type != SHT_DYNSYM && (section = elf_nextscn(elf, section)))
        gelf_getshdr(section, &header);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (g_str_equal(name, HEAP_ATTACH_ENTRY))
            image->entry = symbol.st_value;
        else if (g_str_equal(name, HEAP_ATTACHMENT))
            image->attachment = symbol.st_value;
    }
}

static void read_layout(Elf *elf, struct library_image *image)
{
    uint64_t page = (uint64_t)getpagesize();
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W))
            continue;
        image->data = segment.p_vaddr & -page;
        image->data_offset = segment.p_offset & -page;
        image->zeros = (segment.p_vaddr + segment.p_filesz + page - 1) & -page;
        image->end = (segment.p_vaddr + segment.p_memsz + page - 1) & -page;
    }
}

static void *describe(void *unused G_GNUC_UNUSED)
{
    static struct library_image image;
    g_autoptr(GBytes) library = carried_heap_library(OUR_ARCHITECTURE);
    image.bytes = g_bytes_get_data(library, &image.size);
    image.name = library_name(HEAP_LIBRARY_PREFIX, image.bytes, image.size);
    elf_version(EV_CURRENT);
    g_autofree char *copy = g_memdup2(image.bytes, image.size);
    Elf *elf = elf_memory(copy, image.size);
    read_symbols(elf, &image);
    read_layout(elf, &image);
    elf_end(elf);
    return &image;
}

const struct library_image *library_image(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, describe, NULL);
}
