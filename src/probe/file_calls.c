#include "probe/file_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

__attribute__((noinline)) long marked_call(long number, long first, long second, long third,
                                           long fourth, long fifth)
{
#ifdef __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second,
                     x2 __asm__("x2") = third, x3 __asm__("x3") = fourth, x4 __asm__("x4") = fifth;
    __asm__ volatile("adr x5, 1f\n"
                     "mov w5, w5\n"
                     "eor x5, %[mark], x5\n"
                     "svc 0\n"
                     "1:"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), [mark] "r"(FILES_MARK)
                     : "x5", "memory");
    return x0;
#else
    register long r10 __asm__("r10") = fourth, r8 __asm__("r8") = fifth;
    __asm__ volatile("lea 1f(%%rip), %%r9d\n"
                     "xor %[mark], %%r9\n"
                     "syscall\n"
                     "1:"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10),
                       "r"(r8), [mark] "r"(FILES_MARK)
                     : "rcx", "r9", "r11", "cc", "memory");
    return number;
#endif
}

struct file_record file_record_of_open(unsigned long flags)
{
    bool is_exclusive = flags & O_CREAT && flags & O_EXCL;
    unsigned follows = flags & O_NOFOLLOW || (is_exclusive && !(flags & O_PATH)) ? 0 : FILE_FOLLOWS;
    if (flags & O_PATH || (flags & O_TMPFILE) == O_TMPFILE)
        return (struct file_record){.action = FILE_PROBE, .flags = follows};
    return (struct file_record){
        .action = FILE_OPEN,
        .flags = follows | ((flags & O_ACCMODE) != O_WRONLY ? FILE_READS : 0) |
                 ((flags & O_ACCMODE) != O_RDONLY ? FILE_WRITES : 0) |
                 (flags & O_CREAT ? FILE_CREATES : 0) | (flags & O_TRUNC ? FILE_TRUNCATES : 0) |
                 (is_exclusive ? FILE_EXCLUSIVE : 0),
    };
}

struct file_sight file_sight_of(mode_t mode, int64_t size, bool followed)
{
    return (struct file_sight){
        .size = size,
        .type = S_ISREG(mode)   ? FILE_TYPE_REGULAR
                : S_ISDIR(mode) ? FILE_TYPE_DIRECTORY
                : S_ISLNK(mode) ? FILE_TYPE_SYMLINK
                                : FILE_TYPE_OTHER,
        .is_no_link = !followed && !S_ISLNK(mode),
    };
}

static int look(int folder_fd, const char *path, int flags, struct stat *status)
{
    return (int)-marked_call(SYS_newfstatat, folder_fd, (long)path, (long)status, flags, 0);
}

int file_look(int folder_fd, const char *path, bool follows, struct file_sight *sight,
              struct stat *status)
{
    int error = look(folder_fd, path, AT_SYMLINK_NOFOLLOW, status);
    bool followed = !error && follows && S_ISLNK(status->st_mode);
    if (followed)
        error = look(folder_fd, path, 0, status);
    /* With a slash at its end, even lstat follows a link. */
    bool may_be_link = followed || (error != EFAULT && *path && path[strlen(path) - 1] == '/');
    if (!error)
        *sight = file_sight_of(status->st_mode, status->st_size, may_be_link);
    else if (error == ENOENT)
        *sight = (struct file_sight){.type = FILE_TYPE_ABSENT, .is_no_link = !may_be_link};
    else
        *sight = (struct file_sight){0};
    return error;
}

bool path_is_personal(const char *path)
{
    static const char *const links[] = {"/fd/", "/cwd", "/root", "/exe", "/map_files/"};
    if (strncmp(path, "/dev/", 5) == 0)
        return strncmp(path + 5, "fd/", 3) == 0 || strncmp(path + 5, "std", 3) == 0;
    for (size_t i = 0; strncmp(path, "/proc/", 6) == 0 && i < sizeof links / sizeof *links; i++)
        if (strstr(path, links[i]))
            return true;
    return false;
}

static uint32_t lane_used(const struct lane *lane)
{
    return lane->written - __atomic_load_n(&lane->taken, __ATOMIC_ACQUIRE);
}

bool lane_has_room(const struct lane *lane)
{
    return lane_used(lane) <= LANE_SIZE - LARGEST_RECORD;
}

uint32_t lanes_ring(struct file_lanes *lanes)
{
    uint32_t value = __atomic_add_fetch(&lanes->doorbell, 1, __ATOMIC_SEQ_CST);
    marked_call(SYS_futex, (long)&lanes->doorbell, FUTEX_WAKE, 1, 0, 0);
    return value;
}

void lane_add(struct file_lanes *lanes, struct lane *lane, struct file_record record,
              const char *const strings[RECORD_STRINGS])
{
    char *start = lane->bytes + lane->written % LANE_SIZE, *end = start + sizeof record;
    for (size_t i = 0; i < RECORD_STRINGS; i++) {
        if (record.lengths[i])
            end = mempcpy(end, strings[i], record.lengths[i]);
        *end++ = '\0';
    }
    uint32_t size = record_size(&record), used = lane_used(lane);
    record.sequence = __atomic_fetch_add(&lanes->sequence, 1, __ATOMIC_SEQ_CST);
    memcpy(start, &record, sizeof record);
    __atomic_store_n(&lane->written, lane->written + size, __ATOMIC_RELEASE);
    if (used < LANE_SIZE / 2 && used + size >= LANE_SIZE / 2)
        lanes_ring(lanes);
}
