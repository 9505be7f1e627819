/* Raw system calls keep this clear of cancellation, and of other libraries that wrap libc. */
#include "probe/program.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/elf_note.h"
#include "probe/preload.h"

enum {
#ifdef __aarch64__
    OUR_MACHINE = EM_AARCH64,
#else
    OUR_MACHINE = EM_X86_64,
#endif
    MOST_INTERPRETERS = 5,
    SCRIPT_HEAD = 256, /* what the kernel reads of a #! line */
    MOST_SEGMENTS = 24,
    MOST_DYNAMIC_ENTRIES = 64,
    NOTE_GO_BUILD_ID = 4,
};

static bool is_executable(int folder_fd, const char *path, struct stat *status)
{
    return syscall(SYS_newfstatat, folder_fd, path, status, 0) == 0 && S_ISREG(status->st_mode) &&
           syscall(SYS_faccessat, folder_fd, path, X_OK) == 0;
}

static const char *search_path(void)
{
    return getenv("PATH") ?: "/bin:/usr/bin";
}

size_t program_search_room(const char *name)
{
    size_t longest = 0;
    for (const char *folder = search_path(); *folder; folder += strspn(folder, ":")) {
        size_t length = strcspn(folder, ":");
        longest = length > longest ? length : longest;
        folder += length;
    }
    size_t room = longest + strlen(name) + 2;
    return room < PATH_MAX ? room : PATH_MAX;
}

const char *program_search(const char *name, char *buffer, size_t size)
{
    if (strchr(name, '/'))
        return name;
    const char *folder = search_path();
    for (size_t length;; folder += length + 1) {
        length = strcspn(folder, ":");
        struct stat status;
        if (length + strlen(name) + 2 <= size) {
            stpcpy(stpcpy(mempcpy(buffer, folder, length), length ? "/" : ""), name);
            if (is_executable(AT_FDCWD, buffer, &status))
                return buffer;
        }
        if (!folder[length])
            return NULL;
    }
}

/* What is not in the file reads as zeros. */
static void read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    memset(buffer, 0, size);
    syscall(SYS_pread64, fd, buffer, size, offset);
}

/* It has a page of its own, since a crash handler that calls exec has little stack. */
struct elf_program {
    int fd;
    union {
        char text[SCRIPT_HEAD + 1];
        Elf64_Ehdr elf;
    } head;
    Elf64_Phdr segments[MOST_SEGMENTS];
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES];
    uint8_t notes[256];
};

static uint64_t offset_of(const struct elf_program *program, uint64_t address)
{
    for (const Elf64_Phdr *at = program->segments; at < program->segments + MOST_SEGMENTS; at++)
        if (at->p_type == PT_LOAD && address - at->p_vaddr < at->p_filesz)
            return address - at->p_vaddr + at->p_offset;
    return 0;
}

static bool names_sanitizer(const char *libraries)
{
    static const char *const runtimes[] = {"libasan.", "libtsan.", "liblsan.", "libclang_rt.asan"};
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if (strstr(libraries, runtimes[i]))
            return true;
    return false;
}

struct linkage {
    bool dynamic, sanitized, go;
};

static void read_dynamic(struct elf_program *program, uint64_t offset, struct linkage *linkage)
{
    Elf64_Dyn *entries = program->entries, *end = entries;
    read_at(program->fd, entries, sizeof program->entries, offset);
    uint64_t names = 0;
    for (; end < entries + MOST_DYNAMIC_ENTRIES && end->d_tag != DT_NULL; end++) {
        if (end->d_tag == DT_STRTAB)
            names = offset_of(program, end->d_un.d_ptr);
        /* The loader itself has no interpreter, but unlike a static program it has a name. */
        linkage->dynamic |= end->d_tag == DT_SONAME;
    }
    /* A sanitizer's runtime insists on being the first library. */
    if (entries[0].d_tag == DT_NEEDED) {
        char name[32] = "";
        read_at(program->fd, name, sizeof name - 1, names + entries[0].d_un.d_val);
        linkage->sanitized = names_sanitizer(name);
    }
}

static bool has_go_note(struct elf_program *program, const Elf64_Phdr *segment)
{
    uint8_t *notes = program->notes;
    size_t size =
        segment->p_filesz < sizeof program->notes ? segment->p_filesz : sizeof program->notes;
    read_at(program->fd, notes, size, segment->p_offset);
    struct cursor found = elf_note_find(cursor_over(notes, size), "Go", NOTE_GO_BUILD_ID);
    return cursor_left(&found);
}

static enum heap_obstacle elf_obstacle(struct elf_program *program)
{
    const Elf64_Ehdr *header = &program->head.elf;
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return OBSTACLE_32_BIT;
    if (header->e_machine != OUR_MACHINE)
        return OBSTACLE_FOREIGN;
    memset(program->segments, 0, sizeof program->segments);
    size_t count = header->e_phnum < MOST_SEGMENTS ? header->e_phnum : MOST_SEGMENTS;
    read_at(program->fd, program->segments, count * sizeof program->segments[0], header->e_phoff);
    struct linkage linkage = {0};
    for (const Elf64_Phdr *at = program->segments; at < program->segments + count; at++) {
        linkage.dynamic |= at->p_type == PT_INTERP;
        if (at->p_type == PT_DYNAMIC)
            read_dynamic(program, at->p_offset, &linkage);
        else if (at->p_type == PT_NOTE)
            linkage.go |= has_go_note(program, at);
    }
    return linkage.sanitized ? OBSTACLE_SANITIZER
           : linkage.go      ? OBSTACLE_GO
           : linkage.dynamic ? OBSTACLE_NONE
                             : OBSTACLE_STATIC;
}

/* Whether the loader will run in secure mode, where it ignores LD_PRELOAD. `fd` may be -1. */
static bool gains_privileges(int fd, const struct stat *status)
{
    uid_t user = getuid();
    bool asks = (status->st_mode & S_ISUID && status->st_uid != user) ||
                (status->st_mode & S_ISGID && status->st_gid != getgid()) ||
                (user != 0 && syscall(SYS_fgetxattr, fd, "security.capability", NULL, 0) > 0);
    struct statfs mount;
    if (!asks || syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
        (syscall(SYS_fstatfs, fd, &mount) == 0 && mount.f_flags & ST_NOSUID))
        return geteuid() != user || getegid() != getgid();
    return true;
}

static enum heap_obstacle examine(struct elf_program *program, int folder_fd, const char *path,
                                  char *const *environment)
{
    char *text = program->head.text;
    for (int level = 0; level < MOST_INTERPRETERS; level++) {
        struct stat status;
        if (!is_executable(folder_fd, path, &status))
            break;
        int fd = program->fd =
            (int)syscall(SYS_openat, folder_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        read_at(fd, text, SCRIPT_HEAD, 0);
        bool is_script = memcmp(text, "#!", 2) == 0;
        enum heap_obstacle obstacle = OBSTACLE_NONE;
        if (memcmp(text, ELFMAG, SELFMAG) == 0)
            obstacle = elf_obstacle(program);
        if (!is_script && !obstacle_bars_library(obstacle) && gains_privileges(fd, &status))
            obstacle = OBSTACLE_SETUID;
        if (fd >= 0)
            syscall(SYS_close, fd);
        if (!is_script)
            return names_sanitizer(environment_find(environment, "LD_PRELOAD") ?: "")
                       ? OBSTACLE_SANITIZER
                       : obstacle;
        char *interpreter = text + 2 + strspn(text + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        path = interpreter;
        folder_fd = AT_FDCWD;
    }
    return OBSTACLE_NONE;
}

enum heap_obstacle program_obstacle(int folder_fd, const char *path, char *const *environment)
{
    struct elf_program *program =
        (void *)syscall(SYS_mmap, NULL, sizeof *program, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (program == MAP_FAILED)
        return OBSTACLE_NONE;
    enum heap_obstacle obstacle = examine(program, folder_fd, path, environment);
    syscall(SYS_munmap, program, sizeof *program);
    return obstacle;
}
