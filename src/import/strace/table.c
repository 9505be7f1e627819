#include "import/strace/table.h"

static const struct call_row rows[] = {
    {"open", CALL_OPEN, "po", FILE_OPEN, FILE_FOLLOWS},
    {"openat", CALL_OPEN, "dpo", FILE_OPEN, FILE_FOLLOWS},
    {"openat2", CALL_OPEN, "dpo", FILE_OPEN, FILE_FOLLOWS},
    {"creat", CALL_OPEN, "p", FILE_OPEN,
     FILE_FOLLOWS | FILE_WRITES | FILE_CREATES | FILE_TRUNCATES},
    {"stat", CALL_STAT, "pv", FILE_PROBE, FILE_FOLLOWS},
    {"stat64", CALL_STAT, "pv", FILE_PROBE, FILE_FOLLOWS},
    {"oldstat", CALL_STAT, "pv", FILE_PROBE, FILE_FOLLOWS},
    {"lstat", CALL_STAT, "pv", FILE_PROBE, 0},
    {"lstat64", CALL_STAT, "pv", FILE_PROBE, 0},
    {"oldlstat", CALL_STAT, "pv", FILE_PROBE, 0},
    {"newfstatat", CALL_STAT, "dpva", FILE_PROBE, FILE_FOLLOWS},
    {"fstatat64", CALL_STAT, "dpva", FILE_PROBE, FILE_FOLLOWS},
    {"fstatat", CALL_STAT, "dpva", FILE_PROBE, FILE_FOLLOWS},
    {"statx", CALL_STAT, "dpa-v", FILE_PROBE, FILE_FOLLOWS},
    {"access", CALL_PATH, "p", FILE_PROBE, FILE_FOLLOWS},
    {"statfs", CALL_PATH, "p", FILE_PROBE, FILE_FOLLOWS},
    {"statfs64", CALL_PATH, "p", FILE_PROBE, FILE_FOLLOWS},
    {"getxattr", CALL_PATH, "p", FILE_PROBE, FILE_FOLLOWS},
    {"listxattr", CALL_PATH, "p", FILE_PROBE, FILE_FOLLOWS},
    {"lgetxattr", CALL_PATH, "p", FILE_PROBE, 0},
    {"llistxattr", CALL_PATH, "p", FILE_PROBE, 0},
    {"faccessat", CALL_PATH, "dp", FILE_PROBE, FILE_FOLLOWS},
    {"faccessat2", CALL_PATH, "dp-a", FILE_PROBE, FILE_FOLLOWS},
    {"getxattrat", CALL_PATH, "dpa", FILE_PROBE, FILE_FOLLOWS},
    {"listxattrat", CALL_PATH, "dpa", FILE_PROBE, FILE_FOLLOWS},
    {"open_tree", CALL_PATH, "dpa", FILE_PROBE, FILE_FOLLOWS},
    {"name_to_handle_at", CALL_PATH, "dp--a", FILE_PROBE, 0},
    {"inotify_add_watch", CALL_PATH, "-p", FILE_PROBE, FILE_FOLLOWS},
    {"fanotify_mark", CALL_PATH, "---dp", FILE_PROBE, FILE_FOLLOWS},
    {"readlink", CALL_PATH, "p", FILE_READ_LINK, 0},
    {"readlinkat", CALL_PATH, "dp", FILE_READ_LINK, 0},
    {"chmod", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"chown", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"chown32", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"utime", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"utimes", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"setxattr", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"removexattr", CALL_PATH, "p", FILE_CHANGE, FILE_FOLLOWS},
    {"lchown", CALL_PATH, "p", FILE_CHANGE, 0},
    {"lchown32", CALL_PATH, "p", FILE_CHANGE, 0},
    {"lsetxattr", CALL_PATH, "p", FILE_CHANGE, 0},
    {"lremovexattr", CALL_PATH, "p", FILE_CHANGE, 0},
    {"fchmod", CALL_PATH, "d", FILE_CHANGE, FILE_FOLLOWS},
    {"fchown", CALL_PATH, "d", FILE_CHANGE, FILE_FOLLOWS},
    {"fchown32", CALL_PATH, "d", FILE_CHANGE, FILE_FOLLOWS},
    {"fsetxattr", CALL_PATH, "d", FILE_CHANGE, FILE_FOLLOWS},
    {"fremovexattr", CALL_PATH, "d", FILE_CHANGE, FILE_FOLLOWS},
    {"bind", CALL_SOCKET_PATH, "", FILE_MAKE, 0},
    {"connect", CALL_SOCKET_PATH, "", FILE_PROBE, FILE_FOLLOWS},
    {"fchmodat", CALL_PATH, "dp", FILE_CHANGE, FILE_FOLLOWS},
    {"futimesat", CALL_PATH, "dp", FILE_CHANGE, FILE_FOLLOWS},
    {"fchmodat2", CALL_PATH, "dp-a", FILE_CHANGE, FILE_FOLLOWS},
    {"utimensat", CALL_PATH, "dp-a", FILE_CHANGE, FILE_FOLLOWS},
    {"utimensat_time64", CALL_PATH, "dp-a", FILE_CHANGE, FILE_FOLLOWS},
    {"fchownat", CALL_PATH, "dp--a", FILE_CHANGE, FILE_FOLLOWS},
    {"setxattrat", CALL_PATH, "dpa", FILE_CHANGE, FILE_FOLLOWS},
    {"removexattrat", CALL_PATH, "dpa", FILE_CHANGE, FILE_FOLLOWS},
    {"truncate", CALL_PATH, "pl", FILE_RESIZE, FILE_FOLLOWS},
    {"truncate64", CALL_PATH, "pl", FILE_RESIZE, FILE_FOLLOWS},
    {"mkdir", CALL_PATH, "p", FILE_MAKE, FILE_IS_DIRECTORY},
    {"mkdirat", CALL_PATH, "dp", FILE_MAKE, FILE_IS_DIRECTORY},
    {"mknod", CALL_PATH, "p", FILE_MAKE, 0},
    {"mknodat", CALL_PATH, "dp", FILE_MAKE, 0},
    {"symlink", CALL_PATH, "tp", FILE_SYMLINK, 0},
    {"symlinkat", CALL_PATH, "tdp", FILE_SYMLINK, 0},
    {"link", CALL_PATH, "pP", FILE_LINK, 0},
    {"linkat", CALL_PATH, "dpDPa", FILE_LINK, 0},
    {"rename", CALL_PATH, "pP", FILE_RENAME, 0},
    {"renameat", CALL_PATH, "dpDP", FILE_RENAME, 0},
    {"renameat2", CALL_PATH, "dpDPr", FILE_RENAME, 0},
    {"unlink", CALL_PATH, "p", FILE_REMOVE, 0},
    {"rmdir", CALL_PATH, "p", FILE_REMOVE, FILE_IS_DIRECTORY},
    {"unlinkat", CALL_PATH, "dpa", FILE_REMOVE, 0},
    {"execve", CALL_EXEC, "pv", FILE_EXECUTE, FILE_FOLLOWS},
    {"execveat", CALL_EXEC, "dpv-a", FILE_EXECUTE, FILE_FOLLOWS},
    {"chdir", CALL_CHDIR, "p", FILE_PROBE, FILE_FOLLOWS},
    {"fchdir", CALL_CHDIR, "d", FILE_PROBE, FILE_FOLLOWS},
    {"chroot", CALL_CHROOT, "p", FILE_PROBE, FILE_FOLLOWS},
    {"pivot_root", CALL_CHROOT, "p", FILE_PROBE, FILE_FOLLOWS},
    {"getdents", CALL_LIST, "d", FILE_LIST, FILE_FOLLOWS},
    {"getdents64", CALL_LIST, "d", FILE_LIST, FILE_FOLLOWS},
    {"getcwd", CALL_GETCWD, "", 0, 0},
    {"fork", CALL_FORK, "", 0, 0},
    {"vfork", CALL_FORK, "", 0, 0},
    {"clone", CALL_FORK, "", 0, 0},
    {"clone2", CALL_FORK, "", 0, 0},
    {"clone3", CALL_FORK, "", 0, 0},
    {"unshare", CALL_UNSHARE, "", 0, 0},
    {"exit_group", CALL_EXIT, "", 0, 0},
    {"close", CALL_CLOSE, "", 0, 0},
    {"close_range", CALL_CLOSE_RANGE, "", 0, 0},
    {"dup", CALL_DUP, "", 0, 0},
    {"dup2", CALL_DUP, "", 0, 0},
    {"dup3", CALL_DUP, "", 0, 0},
    {"fcntl", CALL_FCNTL, "", 0, 0},
    {"fcntl64", CALL_FCNTL, "", 0, 0},
    {"read", CALL_TRANSFER, "", FILE_OPEN, FILE_READS},
    {"pread64", CALL_TRANSFER, "", FILE_OPEN, FILE_READS},
    {"readv", CALL_TRANSFER, "", FILE_OPEN, FILE_READS},
    {"write", CALL_TRANSFER, "", FILE_OPEN, FILE_WRITES},
    {"pwrite64", CALL_TRANSFER, "", FILE_OPEN, FILE_WRITES},
    {"writev", CALL_TRANSFER, "", FILE_OPEN, FILE_WRITES},
    {"mmap", CALL_MMAP, "", 0, 0},
    {"mmap2", CALL_MMAP, "", 0, 0},
    {"io_uring_setup", CALL_IO_URING, "", 0, 0},
    {"io_uring_enter", CALL_IO_URING, "", 0, 0},
    {"open_by_handle_at", CALL_BY_HANDLE, "", 0, 0},
};

enum {
    SLOT_COUNT = 512,
};

static const struct call_row *slots[SLOT_COUNT];

static const struct call_row **find_slot(struct span name)
{
    unsigned hash = 0;
    for (const char *at = name.at; at < name.end; at++)
        hash = hash * 33 + (unsigned char)*at;
    while (slots[hash % SLOT_COUNT] && !span_is(name, slots[hash % SLOT_COUNT]->name))
        hash++;
    return &slots[hash % SLOT_COUNT];
}

const struct call_row *call_row_find(struct span name)
{
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            *find_slot(scan_of(rows[i].name)) = &rows[i];
        g_once_init_leave(&is_filled, 1);
    }
    return *find_slot(name);
}
