/* usage: calls prepare|perform
 * Each call works on a file that is named after its own source text. `prepare` makes the files that
 * have to be there, and prints "PROFILE NAME" for all that `perform` should leave in a recording.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "../heap/case.h"

enum before {
    NOTHING,
    REGULAR,
    DIRECTORY,
    SYMLINK,
    TO_RENAME,
    TO_LINK
};

static bool is_preparing;
static char path[256], source[300];
static union {
    struct stat status;
    struct statfs file_system;
    struct statvfs portable_file_system;
    char bytes[4096];
} result;

static void make_regular(const char *name)
{
    int file = creat(name, 0644);
    CHECK(file >= 0 && !fsetxattr(file, "user.a", "1", 1, 0) && write(file, "text", 4) == 4);
    close(file);
}

/* Returns whether to make the call now. */
static bool begin(const char *name, enum before before, const char *profile)
{
    snprintf(path, sizeof path, "%s", name);
    snprintf(source, sizeof source, "source of %s", name);
    bool has_source = before == TO_RENAME || before == TO_LINK;
    if (!is_preparing) {
        if (has_source)
            make_regular(source);
        return true;
    }
    if (before == REGULAR)
        make_regular(path);
    CHECK(before != DIRECTORY || !mkdir(path, 0755));
    CHECK(before != SYMLINK || !symlink("nowhere", path));
    printf("%s %s\n", profile, path);
    if (has_source)
        printf("%s %s\n", before == TO_LINK ? "outputs" : "scratch", source);
    return false;
}

#define READS(call) CHECK(!begin(#call, REGULAR, "inputs") || (call) >= 0)
#define READS_LINK(call) CHECK(!begin(#call, SYMLINK, "inputs") || (call) >= 0)
#define PROBES(call) CHECK(!begin(#call, REGULAR, "probed") || (call) >= 0)
#define MISSES(call) CHECK(!begin(#call, NOTHING, "missing") || ((call) < 0 && errno == ENOENT))
#define LISTS(call) CHECK(!begin(#call, DIRECTORY, "listed") || (call) >= 0)
#define CHANGES(call) CHECK(!begin(#call, REGULAR, "outputs") || (call) >= 0)
#define REMOVES_DIRECTORY(call) CHECK(!begin(#call, DIRECTORY, "outputs") || (call) >= 0)
#define CREATES(call) CHECK(!begin(#call, NOTHING, "outputs") || (call) >= 0)
#define RENAMES(call) CHECK(!begin(#call, TO_RENAME, "outputs") || (call) >= 0)
#define LINKS(call) CHECK(!begin(#call, TO_LINK, "outputs") || (call) >= 0)

static int status_of(const void *pointer)
{
    return pointer ? 0 : -1;
}

static void read_through_libc(void)
{
    /* A fortified build calls __open_2 where the flags are not a constant. */
    volatile int unknown_flags = O_RDONLY;
    struct dirent **entries;
    READS(open(path, O_RDONLY));
    READS(open(path, unknown_flags));
    READS(openat(AT_FDCWD, path, O_RDONLY));
    READS(openat(AT_FDCWD, path, unknown_flags));
    READS(status_of(fopen(path, "r")));
    READS(status_of(freopen(path, "r", stdin)));
    READS_LINK(readlink(path, result.bytes, 100));
    READS_LINK(readlinkat(AT_FDCWD, path, result.bytes, 100));
    LISTS(status_of(readdir(opendir(path))));
    LISTS(status_of(readdir(fdopendir(open(path, O_RDONLY)))));
    LISTS(scandir(path, &entries, NULL, NULL));
}

static void probe_through_libc(void)
{
    PROBES(open(path, O_PATH));
    PROBES(stat(path, &result.status));
    PROBES(lstat(path, &result.status));
    PROBES(fstatat(AT_FDCWD, path, &result.status, 0));
    PROBES(access(path, R_OK));
    PROBES(faccessat(AT_FDCWD, path, R_OK, AT_EACCESS));
    PROBES(statfs(path, &result.file_system));
    PROBES(statvfs(path, &result.portable_file_system));
    PROBES(getxattr(path, "user.a", result.bytes, 100));
    PROBES(lgetxattr(path, "user.a", result.bytes, 100));
    PROBES(listxattr(path, result.bytes, 1000));
    PROBES(llistxattr(path, result.bytes, 1000));
#ifdef __GLIBC__
    PROBES(statx(AT_FDCWD, path, 0, STATX_SIZE, (void *)&result));
#endif
    MISSES(open(path, O_RDONLY | O_CLOEXEC));
    MISSES(status_of(fopen(path, "rb")));
    MISSES(status_of(opendir(path)));
    MISSES(fstatat(AT_FDCWD, path, &result.status, AT_SYMLINK_NOFOLLOW));
    MISSES(access(path, F_OK));
    MISSES(readlink(path, result.bytes, 1));
    MISSES(chdir(path));
    MISSES(execl(path, path, NULL));
}

static void write_through_libc(void)
{
    CHANGES(open(path, O_WRONLY | O_TRUNC));
    CHANGES(open(path, O_RDWR | O_TRUNC));
    CHANGES(truncate(path, 0));
    CHANGES(chmod(path, 0600));
    CHANGES(fchmodat(AT_FDCWD, path, 0600, 0));
    CHANGES(chown(path, getuid(), -1));
    CHANGES(lchown(path, getuid(), -1));
    CHANGES(fchownat(AT_FDCWD, path, getuid(), -1, 0));
    CHANGES(utime(path, NULL));
    CHANGES(utimes(path, NULL));
    CHANGES(utimensat(AT_FDCWD, path, NULL, 0));
    CHANGES(setxattr(path, "user.a", "2", 1, 0));
    CHANGES(lsetxattr(path, "user.a", "2", 1, 0));
    CHANGES(removexattr(path, "user.a"));
    CHANGES(lremovexattr(path, "user.a"));
    CHANGES(unlink(path));
    CHANGES(unlinkat(AT_FDCWD, path, 0));
    CHANGES(remove(path));
    REMOVES_DIRECTORY(rmdir(path));
    REMOVES_DIRECTORY(unlinkat(AT_FDCWD, path, AT_REMOVEDIR));
    CREATES(creat(path, 0644));
    CREATES(open(path, O_RDWR | O_CREAT, 0644));
    CREATES(openat(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL, 0644));
    CREATES(status_of(fopen(path, "w")));
    CREATES(status_of(fopen(path, "a+")));
    CREATES(mkdir(path, 0755));
    CREATES(mkdirat(AT_FDCWD, path, 0755));
    CREATES(mkfifo(path, 0644));
    CREATES(mknodat(AT_FDCWD, path, S_IFIFO | 0644, 0));
    CREATES(symlink("nowhere", path));
    CREATES(symlinkat("nowhere", AT_FDCWD, path));
    LINKS(link(source, path));
    LINKS(linkat(AT_FDCWD, source, AT_FDCWD, path, 0));
    RENAMES(rename(source, path));
    RENAMES(renameat(AT_FDCWD, source, AT_FDCWD, path));
#ifdef __GLIBC__
    RENAMES(renameat2(AT_FDCWD, source, AT_FDCWD, path, RENAME_NOREPLACE));
#endif
}

static void read_without_libc(void)
{
    const uint64_t to_read[3] = {O_RDONLY};
    READS(syscall(SYS_open, path, O_RDONLY));
    READS(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY));
    READS(syscall(SYS_openat2, AT_FDCWD, path, to_read, sizeof to_read));
    READS_LINK(syscall(SYS_readlink, path, &result, 100));
    READS_LINK(syscall(SYS_readlinkat, AT_FDCWD, path, &result, 100));
    LISTS(syscall(SYS_getdents, open(path, O_RDONLY), &result, sizeof result));
    LISTS(syscall(SYS_getdents64, open(path, O_RDONLY), &result, sizeof result));
    PROBES(syscall(SYS_statx, AT_FDCWD, path, 0, 0, &result));
    PROBES(syscall(SYS_access, path, R_OK));
    PROBES(syscall(SYS_faccessat, AT_FDCWD, path, R_OK));
    PROBES(syscall(SYS_faccessat2, AT_FDCWD, path, R_OK, AT_EACCESS));
    PROBES(syscall(SYS_getxattr, path, "user.a", &result, 100));
#ifdef __x86_64__
    PROBES(syscall(SYS_stat, path, &result));
    PROBES(syscall(SYS_lstat, path, &result));
    PROBES(syscall(SYS_newfstatat, AT_FDCWD, path, &result, 0));
#else
    PROBES(syscall(SYS_stat64, path, &result));
    PROBES(syscall(SYS_lstat64, path, &result));
    PROBES(syscall(SYS_fstatat64, AT_FDCWD, path, &result, 0));
#endif
    MISSES(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
    MISSES(syscall(SYS_execveat, AT_FDCWD, path, (char *[]){path, NULL}, NULL, 0));
}

static void write_without_libc(void)
{
    const uint64_t to_create[3] = {O_WRONLY | O_CREAT, 0644};
    CREATES(syscall(SYS_creat, path, 0644));
    CREATES(syscall(SYS_openat2, AT_FDCWD, path, to_create, sizeof to_create));
    CREATES(syscall(SYS_mknod, path, S_IFIFO | 0644, 0));
    CHANGES(syscall(SYS_truncate, path, 0));
    CHANGES(syscall(SYS_utime, path, NULL));
    CHANGES(syscall(SYS_utimes, path, NULL));
    CHANGES(syscall(SYS_futimesat, AT_FDCWD, path, NULL));
    LINKS(syscall(SYS_linkat, AT_FDCWD, source, AT_FDCWD, path, 0));
    RENAMES(syscall(SYS_renameat2, AT_FDCWD, source, AT_FDCWD, path, 0));
}

static void perform(void)
{
    read_through_libc();
    probe_through_libc();
    write_through_libc();
    read_without_libc();
    write_without_libc();
}

static void prepare(void)
{
    is_preparing = true;
    perform();
}

SCENARIOS(prepare, perform)
