#include "files/tracer_calls.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "wire/file_lanes.h"

#define X32_BIT 0x40000000U
#define NONE (-1)
#define F FILE_FOLLOWS

#define PATH                                                                                       \
    {                                                                                              \
        {                                                                                          \
            0, 1                                                                                   \
        }                                                                                          \
    }
#define AT                                                                                         \
    {                                                                                              \
        {                                                                                          \
            1, 2                                                                                   \
        }                                                                                          \
    }
#define FD                                                                                         \
    {                                                                                              \
        {                                                                                          \
            1, 0                                                                                   \
        }                                                                                          \
    }
#define ROW(native, compat, ...)                                                                   \
    {                                                                                              \
        {native, compat}, __VA_ARGS__, .cause = NULL                                               \
    }
#define OTHER(native, compat, kind, text)                                                          \
    {                                                                                              \
        {native, compat}, .style = (kind), .cause = (text)                                         \
    }

#define MOUNTS "it changed its mounts, so paths after that may be wrong"

/* Numbers from 424 on are the same everywhere, and newer than Debian's headers. */
static const struct traced_call calls[] = {
    ROW(SYS_openat, 295, FILE_OPEN, 0, AT, STYLE_OPEN, 3, true),
    ROW(SYS_newfstatat, 300, FILE_PROBE, F, AT, STYLE_STAT, 4, true),
    ROW(SYS_statx, 383, FILE_PROBE, F, AT, STYLE_STAT, 3, true),
    ROW(SYS_faccessat, 307, FILE_PROBE, F, AT, .markable = true),
    ROW(SYS_faccessat2, 439, FILE_PROBE, F, AT, STYLE_AT, 4, true),
    ROW(SYS_readlinkat, 305, FILE_READ_LINK, 0, AT, .markable = true),
    ROW(SYS_getdents64, 220, FILE_LIST, F, FD, .markable = true),
    ROW(SYS_unlinkat, 301, FILE_REMOVE, 0, AT, .markable = true),
    ROW(SYS_execve, 11, FILE_EXECUTE, F, PATH, .markable = true),
    ROW(SYS_execveat, 358, FILE_EXECUTE, F, AT, STYLE_AT, 5),
    ROW(SYS_open, 5, FILE_OPEN, 0, PATH, STYLE_OPEN, 2),
    ROW(SYS_openat2, 437, FILE_OPEN, 0, AT, STYLE_OPEN_HOW, 3),
    ROW(SYS_open_by_handle_at, 342, FILE_OPEN, 0, FD, STYLE_HANDLE, 3),
    ROW(SYS_creat, 8, FILE_OPEN, F | FILE_WRITES | FILE_CREATES | FILE_TRUNCATES, PATH),
    ROW(SYS_stat, 106, FILE_PROBE, F, PATH),
    ROW(NONE, 195, FILE_PROBE, F, PATH), /* stat64 */
    ROW(SYS_lstat, 107, FILE_PROBE, 0, PATH),
    ROW(NONE, 196, FILE_PROBE, 0, PATH), /* lstat64 */
    ROW(SYS_access, 33, FILE_PROBE, F, PATH),
    ROW(SYS_chdir, 12, FILE_PROBE, F, PATH),
    ROW(SYS_statfs, 99, FILE_PROBE, F, PATH),
    ROW(NONE, 268, FILE_PROBE, F, PATH), /* statfs64 */
    ROW(SYS_getxattr, 229, FILE_PROBE, F, PATH),
    ROW(SYS_lgetxattr, 230, FILE_PROBE, 0, PATH),
    ROW(SYS_listxattr, 232, FILE_PROBE, F, PATH),
    ROW(SYS_llistxattr, 233, FILE_PROBE, 0, PATH),
    ROW(464, 464, FILE_PROBE, F, AT, STYLE_AT, 3), /* getxattrat */
    ROW(465, 465, FILE_PROBE, F, AT, STYLE_AT, 3), /* listxattrat */
    ROW(468, 468, FILE_PROBE, F, AT, STYLE_AT, 5), /* file_getattr */
    ROW(SYS_name_to_handle_at, 341, FILE_PROBE, 0, AT, STYLE_AT, 5),
    ROW(SYS_inotify_add_watch, 292, FILE_PROBE, F, {{0, 2}}),
    ROW(SYS_readlink, 85, FILE_READ_LINK, 0, PATH),
    ROW(SYS_getdents, 141, FILE_LIST, F, FD),
    ROW(SYS_chmod, 15, FILE_CHANGE, F, PATH),
    ROW(SYS_fchmod, 94, FILE_CHANGE, F, FD),
    ROW(SYS_fchmodat, 306, FILE_CHANGE, F, AT),
    ROW(452, 452, FILE_CHANGE, F, AT, STYLE_AT, 4), /* fchmodat2 */
    ROW(SYS_chown, 212, FILE_CHANGE, F, PATH),
    ROW(NONE, 182, FILE_CHANGE, F, PATH), /* with 16-bit ids */
    ROW(SYS_lchown, 198, FILE_CHANGE, 0, PATH),
    ROW(NONE, 16, FILE_CHANGE, 0, PATH), /* with 16-bit ids */
    ROW(SYS_fchown, 207, FILE_CHANGE, F, FD),
    ROW(SYS_fchownat, 298, FILE_CHANGE, F, AT, STYLE_AT, 5),
    ROW(SYS_utime, 30, FILE_CHANGE, F, PATH),
    ROW(SYS_utimes, 271, FILE_CHANGE, F, PATH),
    ROW(SYS_futimesat, 299, FILE_CHANGE, F, AT),
    ROW(SYS_utimensat, 320, FILE_CHANGE, F, AT, STYLE_AT, 4),
    ROW(NONE, 412, FILE_CHANGE, F, AT, STYLE_AT, 4), /* utimensat_time64 */
    ROW(SYS_setxattr, 226, FILE_CHANGE, F, PATH),
    ROW(SYS_lsetxattr, 227, FILE_CHANGE, 0, PATH),
    ROW(SYS_fsetxattr, 228, FILE_CHANGE, F, FD),
    ROW(SYS_removexattr, 235, FILE_CHANGE, F, PATH),
    ROW(SYS_lremovexattr, 236, FILE_CHANGE, 0, PATH),
    ROW(SYS_fremovexattr, 237, FILE_CHANGE, F, FD),
    ROW(463, 463, FILE_CHANGE, F, AT, STYLE_AT, 3), /* setxattrat */
    ROW(466, 466, FILE_CHANGE, F, AT, STYLE_AT, 3), /* removexattrat */
    ROW(469, 469, FILE_CHANGE, F, AT, STYLE_AT, 5), /* file_setattr */
    ROW(SYS_truncate, 92, FILE_RESIZE, F, PATH, STYLE_LENGTH, 2),
    ROW(NONE, 193, FILE_RESIZE, F, PATH, STYLE_LENGTH, 2), /* truncate64 */
    ROW(SYS_mkdir, 39, FILE_MAKE, FILE_IS_DIRECTORY, PATH),
    ROW(SYS_mkdirat, 296, FILE_MAKE, FILE_IS_DIRECTORY, AT),
    ROW(SYS_mknod, 14, FILE_MAKE, 0, PATH),
    ROW(SYS_mknodat, 297, FILE_MAKE, 0, AT),
    ROW(SYS_bind, 361, FILE_MAKE, 0, {{0, 2}}, STYLE_SOCKET, 3),
    ROW(SYS_connect, 362, FILE_PROBE, F, {{0, 2}}, STYLE_SOCKET, 3),
    ROW(SYS_symlink, 83, FILE_SYMLINK, 0, {{0, 2}, {0, 1}}),
    ROW(SYS_symlinkat, 304, FILE_SYMLINK, 0, {{2, 3}, {0, 1}}),
    ROW(SYS_link, 9, FILE_LINK, 0, {{0, 1}, {0, 2}}),
    ROW(SYS_linkat, 303, FILE_LINK, 0, {{1, 2}, {3, 4}}, STYLE_AT, 5),
    ROW(SYS_rename, 38, FILE_RENAME, 0, {{0, 1}, {0, 2}}),
    ROW(SYS_renameat, 302, FILE_RENAME, 0, {{1, 2}, {3, 4}}),
    ROW(SYS_renameat2, 353, FILE_RENAME, 0, {{1, 2}, {3, 4}}, STYLE_RENAME, 5),
    ROW(SYS_unlink, 10, FILE_REMOVE, 0, PATH),
    ROW(SYS_rmdir, 40, FILE_REMOVE, 0, PATH),
    OTHER(SYS_io_uring_setup, 425, STYLE_DOUBT,
          "it uses io_uring, through which files can be opened unseen"),
    OTHER(SYS_chroot, 61, STYLE_ROOT, "it called chroot, so paths after that may be wrong"),
    OTHER(SYS_pivot_root, 217, STYLE_ROOT, MOUNTS),
    OTHER(SYS_mount, 21, STYLE_ROOT, MOUNTS),
    OTHER(SYS_umount2, 52, STYLE_ROOT, MOUNTS),
    OTHER(SYS_move_mount, 429, STYLE_ROOT, MOUNTS),
    OTHER(SYS_setns, 346, STYLE_ROOT, "it entered another namespace, whose mounts may differ"),
    OTHER(SYS_ptrace, 26, STYLE_PTRACE,
          "it tried ptrace, which fails on a process that proclens traces; debuggers, strace and "
          "LeakSanitizer (ASAN_OPTIONS=detect_leaks=0 turns it off) do not work here"),
    OTHER(SYS_clone, 120, STYLE_CLONE, NULL),
    OTHER(SYS_unshare, 310, STYLE_CLONE, NULL),
    OTHER(SYS_clone3, 435, STYLE_CLONE_ARGUMENTS, NULL),
    OTHER(SYS_seccomp, 354, STYLE_SANDBOX, NULL),
    OTHER(446, 446, STYLE_SANDBOX, NULL), /* landlock_restrict_self */
    OTHER(SYS_prctl, 172, STYLE_PRCTL, NULL),
};

const struct traced_call *traced_call_find(bool is_32_bit, uint64_t number)
{
    for (const struct traced_call *call = calls; call < calls + G_N_ELEMENTS(calls); call++)
        if (call->numbers[is_32_bit] == (int64_t)(number & ~X32_BIT))
            return call;
    return NULL;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define LOAD_ARGUMENT(index, half)                                                                 \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS,                                                             \
             offsetof(struct seccomp_data, args) + 8 * (size_t)((index)-1) + 4 * (size_t)(half))
#define IF(test, value, yes, no) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define TRACE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE)
#define EMIT(program, ...)                                                                         \
    do {                                                                                           \
        const struct sock_filter code[] = {__VA_ARGS__};                                           \
        g_array_append_vals(program, code, G_N_ELEMENTS(code));                                    \
    } while (0)

/* This compares two arguments with each other, which libseccomp cannot. */
static void emit_mark_check(GArray *program)
{
    EMIT(program, LOAD(instruction_pointer), BPF_STMT(BPF_MISC | BPF_TAX, 0), LOAD_ARGUMENT(6, 0),
         BPF_STMT(BPF_ALU | BPF_XOR | BPF_X, 0), IF(BPF_JEQ, (uint32_t)FILES_MARK, 0, 3),
         LOAD_ARGUMENT(6, 1), IF(BPF_JEQ, FILES_MARK >> 32, 0, 1), ALLOW);
}

static void emit_call(GArray *program, const struct traced_call *call, bool is_32_bit)
{
    guint start = program->len;
    EMIT(program, IF(BPF_JEQ, call->numbers[is_32_bit], 0, 0));
    if (call->markable && !is_32_bit)
        emit_mark_check(program);
    if (call->style == STYLE_STAT)
        EMIT(program, LOAD_ARGUMENT(call->options, 0), IF(BPF_JSET, AT_EMPTY_PATH, 0, 3),
             LOAD_ARGUMENT(1, 0), IF(BPF_JEQ, (uint32_t)AT_FDCWD, 1, 0), ALLOW);
    else if (call->style == STYLE_CLONE)
        EMIT(program, LOAD_ARGUMENT(1, 0), IF(BPF_JSET, CLONE_UNTRACED | CLONE_NEWPID, 1, 0),
             ALLOW);
    else if (call->style == STYLE_PRCTL)
        EMIT(program, LOAD_ARGUMENT(1, 0), IF(BPF_JEQ, PR_SET_SECCOMP, 1, 0), ALLOW);
    EMIT(program, TRACE);
    g_array_index(program, struct sock_filter, start).jf = program->len - start - 1;
}

GArray *traced_calls_filter(void)
{
    GArray *program = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    for (int is_32_bit = 0; is_32_bit <= 1; is_32_bit++) {
        EMIT(program, LOAD(arch),
             IF(BPF_JEQ, is_32_bit ? AUDIT_ARCH_I386 : AUDIT_ARCH_X86_64, 1, 0),
             BPF_STMT(BPF_JMP | BPF_JA, 0));
        guint start = program->len;
        EMIT(program, LOAD(nr), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~X32_BIT));
        for (const struct traced_call *call = calls; call < calls + G_N_ELEMENTS(calls); call++)
            if (call->numbers[is_32_bit] != NONE)
                emit_call(program, call, is_32_bit);
        EMIT(program, ALLOW);
        g_array_index(program, struct sock_filter, start - 1).k = program->len - start;
    }
    EMIT(program, ALLOW);
    return program;
}
