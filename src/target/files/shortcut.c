#include "target/files/shortcut.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/preload.h"
#include "target/common/exports.h"

#pragma weak gnu_get_libc_version

#define NAME(function) #function,

static void *next_functions[WRAPPED_COUNT];
/* Where the next function is another library's, such as fakeroot's, it has to be called. */
static bool is_glibcs[WRAPPED_COUNT];
static bool prepared, has_no_lanes;
static struct file_lanes *lanes;

__attribute__((constructor)) static void prepare(void)
{
    static const char *const names[] = {WRAPPED(NAME)};
    struct object ours, libc = {0};
    if (prepared || !object_find((uintptr_t)prepare, &ours))
        return;
    exports_find_next(&ours, names, next_functions, WRAPPED_COUNT);
    exports_withdraw_missing(&ours, names, next_functions, WRAPPED_COUNT);
    if (gnu_get_libc_version && !sanitizer_runtime)
        object_find((uintptr_t)gnu_get_libc_version, &libc);
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        is_glibcs[i] = span_holds(libc.span, (uintptr_t)next_functions[i]);
    prepared = true;
}

void *next_function(enum wrapped function)
{
    prepare();
    return next_functions[function];
}

/* It is done at the first call, since many short programs make none. */
static RARE void open_lanes(void)
{
    const char *path = environment_find(environ, FILES_VARIABLE);
    long fd =
        path ? marked_call(SYS_openat, AT_FDCWD, (long)path, O_RDWR | O_CLOEXEC | O_NONBLOCK, 0, 0)
             : -1;
    int saved_errno = errno;
    struct stat status;
    struct file_lanes *found = MAP_FAILED;
    if (fd >= 0 && syscall(SYS_fstat, fd, &status) == 0 && status.st_size == sizeof *found)
        found = (void *)syscall(SYS_mmap, NULL, sizeof *found, PROT_READ | PROT_WRITE, MAP_SHARED,
                                fd, 0);
    if (fd >= 0)
        syscall(SYS_close, fd);
    if (found != MAP_FAILED && found->magic == FILES_MAGIC)
        publish(lanes, found);
    else
        has_no_lanes = true;
    errno = saved_errno;
}

bool shortcut_is_possible(enum wrapped function)
{
    if (unlikely(!is_glibcs[function]))
        return false;
    if (unlikely(!acquire(lanes)) && !has_no_lanes)
        open_lanes();
    return acquire(lanes);
}

bool shortcut_begin(struct shortcut *shortcut, enum wrapped function)
{
    if (unlikely(!shortcut_is_possible(function)))
        return false;
    *shortcut = (struct shortcut){0};
    uint32_t state = acquire(lanes->state);
    if (unlikely(state != LANES_OPEN))
        return state == LANES_CLOSED;
    shortcut->pid = (int)marked_call(SYS_getpid, 0, 0, 0, 0, 0);
    /* Threads differ in their stacks. */
    size_t first = shortcut->pid + ((uintptr_t)shortcut >> 20);
    for (size_t i = 0; i < LANE_COUNT - 1; i++) {
        struct lane *lane = &lanes->lanes[1 + (first + i) % (LANE_COUNT - 1)];
        if (acquire(lane->owner) || !__sync_bool_compare_and_swap(&lane->owner, 0, shortcut->pid))
            continue;
        shortcut->lane = lane;
        if (lane_has_room(lane))
            return true;
        shortcut_abandon(shortcut);
    }
    return false;
}

void shortcut_abandon(const struct shortcut *shortcut)
{
    if (shortcut->lane)
        publish(shortcut->lane->owner, 0);
}

static long read_descriptor_path(int fd, char *buffer)
{
    char link[48] = "/proc/thread-self/fd/", *end = link + strlen(link);
    for (int rest = fd; rest >= 10; rest /= 10)
        end++;
    do
        *end-- = (char)('0' + fd % 10);
    while (fd /= 10);
    return marked_call(SYS_readlinkat, AT_FDCWD, (long)link, (long)buffer, PATH_MAX, 0);
}

/* Asking /proc costs ten times an fstat, which tells that it is the directory of last time. */
static bool find_directory(struct lane *lane, int folder_fd)
{
    struct stat status = {0};
    uint32_t renames = acquire(lanes->renames);
    if (folder_fd != AT_FDCWD &&
        (marked_call(SYS_fstat, folder_fd, (long)&status, 0, 0, 0) != 0 || !status.st_nlink))
        return false;
    if (status.st_ino && status.st_ino == lane->inode && status.st_dev == lane->device &&
        renames == lane->renames)
        return true;
    lane->inode = 0;
    long length = folder_fd == AT_FDCWD
                      ? marked_call(SYS_getcwd, (long)lane->directory, PATH_MAX, 0, 0, 0) - 1
                      : read_descriptor_path(folder_fd, lane->directory);
    if (length <= 0 || length >= PATH_MAX || lane->directory[0] != '/')
        return false;
    lane->directory_length = length;
    lane->device = status.st_dev;
    lane->renames = renames;
    publish(lane->inode, S_ISDIR(status.st_mode) ? status.st_ino : 0);
    return true;
}

bool shortcut_locate(struct shortcut *shortcut, int folder_fd, const char *path)
{
    if (!shortcut->lane)
        return true;
    if (*path == '/' ? path_is_personal(path) : !find_directory(shortcut->lane, folder_fd)) {
        shortcut_abandon(shortcut);
        return false;
    }
    shortcut->base = shortcut->lane->directory;
    shortcut->base_length = *path == '/' ? 0 : shortcut->lane->directory_length % PATH_MAX;
    return true;
}

long shortcut_finish(const struct shortcut *shortcut, struct file_record record, const char *path,
                     long result)
{
    if (shortcut->lane) {
        record.pid = shortcut->pid;
        record.number = result < 0 ? (int)-result : 0;
        record.lengths[0] = shortcut->base_length;
        record.lengths[1] = strnlen(path, PATH_MAX - 1);
        lane_add(lanes, shortcut->lane, record,
                 (const char *const[RECORD_STRINGS]){shortcut->base, path});
        shortcut_abandon(shortcut);
    }
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}
