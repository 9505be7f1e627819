#include "symbols/remote_binary.h"

#include <fcntl.h>

#include "machine/remote/files.h"
#include "probe/elf_note.h"

/* A head has no section headers, which libdw would go by. */
static char *build_id_in_head(const struct elf_file *head)
{
    char *build_id = NULL;
    for (size_t i = 0; head && !build_id && i < head->segment_count; i++) {
        const GElf_Phdr *segment = &head->segments[i];
        if (segment->p_type != PT_NOTE || segment->p_filesz > AGENT_HEAD_SIZE)
            continue;
        g_autofree void *notes = elf_file_read(head, segment->p_offset, segment->p_filesz);
        if (notes)
            build_id = build_id_format(
                elf_note_find(cursor_over(notes, segment->p_filesz), "GNU", NT_GNU_BUILD_ID));
    }
    return build_id;
}

static bool meets(const struct elf_file *file, enum binary_need need)
{
    return file && (need < NEED_SYMBOLS || elf_file_section_of_type(file, SHT_SYMTAB)) &&
           (need < NEED_LINES || elf_file_has_dwarf(file));
}

static struct elf_file *fetch(int process_fd, const struct mapping *mapping)
{
    struct elf_file *file = elf_file_new(remote_file_open(process_fd, mapping));
    if (file)
        file->is_fetched = true;
    return file;
}

static struct elf_file *fetch_by_name(int process_fd, const char *path)
{
    return fetch(process_fd, &(struct mapping){.name = (char *)path});
}

/* A file of this machine's or a fetched one, or NULL. */
static struct elf_file *find(int process_fd, const struct mapping *mapping, const char *build_id,
                             enum binary_need need, struct foreign_root *root)
{
    *root = foreign_root_make(-1);
    root->is_remote = true;
    OWNED(elf_file) ours = build_id ? debug_file_find(root, mapping->name, build_id, NULL) : NULL;
    if (meets(ours, need))
        return g_steal_pointer(&ours);
    struct elf_file *file = fetch(process_fd, mapping);
    if (file && build_id && g_strcmp0(file->build_id, build_id) != 0)
        g_clear_pointer(&file, elf_file_free);
    if (need == NEED_LINES || (need == NEED_SYMBOLS && !meets(file, need)))
        foreign_root_fetch(root, &(struct debug_source){fetch_by_name, process_fd}, mapping->name,
                           file ? file->build_id : build_id, file);
    return file;
}

struct binary *remote_binary_new(int process_fd, const struct mapping *mapping,
                                 const char *build_id)
{
    OWNED(elf_file)
    head = build_id ? NULL : elf_file_new(remote_file_open_head(process_fd, mapping));
    g_autofree char *known = g_strdup(build_id) ?: build_id_in_head(head);
    struct foreign_root root;
    OWNED(elf_file) file = find(process_fd, mapping, known, NEED_LINES, &root);
    /* The binary finds one of ours again by itself, and then trusts the paths in it. */
    int fd = file && file->is_fetched ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
    return binary_new_below(mapping->name, known, fd, root);
}

struct elf_file *remote_binary_complete(struct elf_file *head, int process_fd,
                                        const struct mapping *mapping, enum binary_need need,
                                        struct foreign_root *root)
{
    head->build_id = head->build_id ?: build_id_in_head(head);
    struct elf_file *file = find(process_fd, mapping, head->build_id, need, root);
    if (!file)
        return head;
    /* Those of a debug file do not tell where the bytes were. */
    g_free(file->segments);
    file->segments = g_steal_pointer(&head->segments);
    file->segment_count = head->segment_count;
    elf_file_free(head);
    return file;
}
