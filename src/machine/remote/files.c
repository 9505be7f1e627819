#include "machine/remote/files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "machine/remote/cache.h"
#include "machine/remote/process.h"

#define LARGEST_FILE ((uint64_t)8 << 30)

struct fetching {
    struct agent_file file;
    int fd;
    uint64_t size;
    bool is_unwritable;
};

static bool take_piece(void *context, const struct piece *piece)
{
    struct fetching *fetching = context;
    size_t size = cursor_left(&piece->bytes);
    if (piece->part == 0)
        return size == sizeof fetching->file && memcpy(&fetching->file, piece->bytes.at, size);
    fetching->is_unwritable |= write(fetching->fd, piece->bytes.at, size) != (ssize_t)size;
    fetching->size += size;
    return true;
}

/* Writes the first `wanted` bytes to `fd`. */
static bool fetch(int process_fd, const struct mapping *mapping, uint64_t wanted, int fd,
                  struct agent_file *file)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    const uint64_t numbers[] = {(uint64_t)remote_process_pid(process_fd), mapping->start,
                                mapping->end, mapping->device, mapping->inode};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        body_add_number(body, numbers[i]);
    body_add_string(body, mapping->name);
    body_add_number(body, wanted);
    struct fetching fetching = {.fd = fd};
    struct call call = {AGENT_FETCH, body, wanted + wanted / 64 + 1024, take_piece, &fetching};
    bool is_whole = link_call(machine_link(process_machine(process_fd)), &call) == 0 &&
                    !fetching.is_unwritable && fetching.size == MIN(wanted, fetching.file.size);
    *file = fetching.file;
    return is_whole;
}

static int open_head(int process_fd, const struct mapping *mapping, struct agent_file *file)
{
    if (process_fd < 0)
        return -1;
    const struct readout *readout = machine_readout(process_machine(process_fd));
    const struct file_head *head = readout && mapping->device
                                       ? readout_find_head(readout, mapping->device, mapping->inode)
                                       : NULL;
    int fd = memfd_create("head", MFD_CLOEXEC);
    if (head)
        *file = head->file;
    if ((head ? write(fd, head->bytes.at, cursor_left(&head->bytes)) >= 0
              : fetch(process_fd, mapping, AGENT_HEAD_SIZE, fd, file)) &&
        file->size && ftruncate(fd, (off_t)MIN(file->size, LARGEST_FILE)) == 0)
        return fd;
    close(fd);
    return -1;
}

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* patchelf moves the program headers to the end of a file. */
static bool lacks_program_headers(int fd)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    if (!is_elf(fd) || pread(fd, &header, sizeof header, 0) != sizeof header)
        return false;
    return (header.wide.e_ident[EI_CLASS] == ELFCLASS32
                ? header.narrow.e_phoff + header.narrow.e_phnum * sizeof(Elf32_Phdr)
                : header.wide.e_phoff + header.wide.e_phnum * sizeof(Elf64_Phdr)) > AGENT_HEAD_SIZE;
}

/*
 * One machine's files never stand in for another's. The name is a hash of the size, the head, which
 * holds the build id, and the time of change, which tells builds without one apart.
 */
static char *cache_path(int process_fd, int head_fd, const struct agent_file *file)
{
    g_autofree char *host = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, machine_host(process_machine(process_fd)), -1);
    uint64_t identity[2 + AGENT_HEAD_SIZE / sizeof(uint64_t)] = {file->size, file->changed};
    if (pread(head_fd, identity + 2, AGENT_HEAD_SIZE, 0) < 0)
        return NULL;
    g_autofree char *name =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)identity, sizeof identity);
    return fetched_cache_path(host, name);
}

/* The copy gets its name only when it is whole. Where the cache cannot be written, it has none. */
static int fetch_into_cache(int process_fd, const struct mapping *mapping,
                            const struct agent_file *expected, const char *path)
{
    fetched_cache_make_room(expected->size);
    g_autofree char *folder = g_path_get_dirname(path);
    int fd =
        folder_make_private(folder, NULL) ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
    fd = fd >= 0 ? fd : memfd_create("copy", MFD_CLOEXEC);
    struct agent_file file;
    if (!fetch(process_fd, mapping, expected->size, fd, &file) ||
        memcmp(&file, expected, sizeof file) != 0) {
        close(fd);
        return -1;
    }
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
    return fd;
}

/* Takes over `head_fd`. */
static int complete(int process_fd, const struct mapping *mapping, int head_fd,
                    const struct agent_file *file)
{
    g_autofree char *path =
        file->size <= LARGEST_FILE ? cache_path(process_fd, head_fd, file) : NULL;
    close(head_fd);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return fd < 0 && path ? fetch_into_cache(process_fd, mapping, file, path) : fd;
}

int remote_file_open_head(int process_fd, const struct mapping *mapping)
{
    struct agent_file file = {0};
    int fd = open_head(process_fd, mapping, &file);
    return lacks_program_headers(fd) ? complete(process_fd, mapping, fd, &file) : fd;
}

int remote_file_open(int process_fd, const struct mapping *mapping)
{
    struct agent_file file = {0};
    int fd = open_head(process_fd, mapping, &file);
    return is_elf(fd) ? complete(process_fd, mapping, fd, &file) : fd;
}
