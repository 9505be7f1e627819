#include "files/interpreter.h"

#include <gelf.h>
#include <glib.h>
#include <limits.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    SCRIPT_HEAD = 256, /* the kernel's BINPRM_BUF_SIZE */
    MOST_SEGMENTS = 65536 / sizeof(Elf32_Phdr),
};

static char *read_text(int fd, uint64_t offset, uint64_t size)
{
    char text[PATH_MAX];
    ssize_t length = pread(fd, text, MIN(size, sizeof text), (off_t)offset);
    return g_strndup(text, (size_t)MAX(length, 0));
}

static char *read_loader(int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment;
    bool found = false;
    for (int i = 0; !found && i < MOST_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
        found = segment.p_type == PT_INTERP;
    elf_end(elf);
    return found ? read_text(fd, segment.p_offset, segment.p_filesz) : g_strdup("");
}

char *interpreter_read(int fd)
{
    g_autofree char *head = read_text(fd, 0, SCRIPT_HEAD);
    if (!g_str_has_prefix(head, "#!"))
        return g_str_has_prefix(head, ELFMAG) ? read_loader(fd) : g_strdup("");
    const char *name = head + 2 + strspn(head + 2, " \t");
    return g_strndup(name, strcspn(name, " \t\n"));
}
