#include "files/keeper_call.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/user.h>
#include <unistd.h>

/* From here on, errors mean that the kernel will make the call again. */
#define FIRST_RESTART_ERROR 512

struct stop {
    struct keeper *keeper;
    struct task *task;
    bool is_32_bit;
    uint64_t arguments[7]; /* from 1 */
    struct pending_call *pending;
    int look_error; /* for the first name */
    bool is_personal, is_readable, is_nameless;
    bool wants_directory; /* or may, while the file is none */
};

static bool read_string(const struct task *task, uint64_t address, char string[PATH_MAX])
{
    /* Most paths are short, and each further page costs. */
    for (size_t size = 256;; size = PATH_MAX) {
        ssize_t count = task_read(task, address, string, size);
        if (count > 0 && memchr(string, '\0', count))
            return true;
        if (count != (ssize_t)size || size == PATH_MAX)
            return false;
    }
}

static bool read_socket_path(const struct stop *stop, uint64_t address, char path[PATH_MAX])
{
    struct sockaddr_un socket = {0};
    task_read(stop->task, address, &socket,
              MIN(sizeof socket, stop->arguments[stop->pending->call->options]));
    snprintf(path, PATH_MAX, "%.*s", (int)sizeof socket.sun_path, socket.sun_path);
    /* glibc tries this for each lookup of a user or a host, which would make /var/run an input. */
    bool is_vain = g_str_equal(path, "/var/run/nscd/socket") && access(path, F_OK) != 0;
    errno = 0;
    return socket.sun_family == AF_UNIX && *path && !is_vain;
}

static void look(struct stop *stop, size_t which, int folder_fd)
{
    struct file_record *record = &stop->pending->record;
    const char *path = stop->pending->strings[2 * which + 1];
    char whole[TASK_LINK_SIZE + PATH_MAX] = "";
    if (*path != '/')
        task_link(stop->task, folder_fd, whole);
    stpcpy(stpcpy(whole + strlen(whole), *path && *path != '/' ? "/" : ""), path);
    struct stat status;
    bool follows = !*path || (which == 0 && record->flags & FILE_FOLLOWS);
    int error = file_look(AT_FDCWD, whole, follows, &record->sights[which], &status);
    if (which > 0)
        return;
    stop->look_error = error;
    /* A descriptor's file may have no name any more. */
    stop->is_nameless = !*path && !error && !status.st_nlink;
    /* Where everyone may read, there is no need to ask. */
    stop->is_readable = !error && ((status.st_mode & 0444) == 0444 || access(whole, R_OK) == 0);
}

/* False, with errno, if the call is about no path, or about our own library. */
static bool read_operand(struct stop *stop, size_t which)
{
    const struct traced_call *call = stop->pending->call;
    struct call_operand operand = call->operands[which];
    char *base = stop->pending->strings[2 * which], *path = stop->pending->strings[2 * which + 1];
    int folder_fd = operand.folder ? (int)stop->arguments[operand.folder] : AT_FDCWD;
    uint64_t address = operand.path ? stop->arguments[operand.path] : 0;
    *base = *path = '\0';
    errno = 0;
    if (!operand.folder && !operand.path)
        return true;
    if (address && !(call->style == STYLE_SOCKET ? read_socket_path(stop, address, path)
                                                 : read_string(stop->task, address, path)))
        return false;
    if (which == 1 && call->action == FILE_SYMLINK)
        return true;
    if (g_str_equal(path, stop->keeper->library))
        return false;
    if (*path != '/' &&
        ((!*path && folder_fd == AT_FDCWD) || !task_read_path(stop->task, folder_fd, base)))
        return false;
    if (path_is_personal(path))
        stop->is_personal = true;
    else
        look(stop, which, folder_fd);
    return true;
}

static struct file_record read_record(const struct stop *stop)
{
    const struct traced_call *call = stop->pending->call;
    struct file_record record = {.action = call->action, .flags = call->flags};
    uint64_t options = stop->arguments[call->options];
    switch (call->style) {
    case STYLE_OPEN_HOW:
        task_read(stop->task, options, &options, sizeof options);
        return file_record_of_open(options);
    case STYLE_OPEN:
    case STYLE_HANDLE:
        return file_record_of_open(options);
    case STYLE_AT:
    case STYLE_STAT:
        record.flags &= options & AT_SYMLINK_NOFOLLOW ? ~FILE_FOLLOWS : ~0;
        record.flags |= options & AT_SYMLINK_FOLLOW ? FILE_FOLLOWS : 0;
        break;
    case STYLE_RENAME:
        record.flags |= options & RENAME_EXCHANGE ? FILE_EXCHANGES : 0;
        break;
    case STYLE_LENGTH:
        record.flags |= options ? 0 : FILE_TRUNCATES;
        break;
    default:
        break;
    }
    return record;
}

static void emit(struct keeper *keeper, const struct task *task, const struct pending_call *pending)
{
    const char(*strings)[PATH_MAX] = pending->strings;
    keeper_emit(keeper, task, pending->record,
                (const char *const[]){strings[0], strings[1], strings[2], strings[3]});
}

/*
 * A second stop costs as much as the first. For a call that changes nothing, our own look tells its
 * outcome. Returns whether that has dealt with the call.
 */
static bool foretell(const struct stop *stop)
{
    struct file_record *record = &stop->pending->record;
    enum file_type type = record->sights[0].type;
    bool only_reads =
        record->action == FILE_OPEN && !(record->flags & ~(FILE_READS | FILE_FOLLOWS));
    if (stop->is_personal || stop->pending->call->style == STYLE_HANDLE ||
        (stop->look_error && stop->look_error != ENOENT && stop->look_error != ENOTDIR))
        return false;
    if (stop->look_error && (only_reads || record->action == FILE_EXECUTE))
        record->number = stop->look_error;
    else if (record->action == FILE_PROBE || record->action == FILE_READ_LINK)
        record->number = stop->look_error
                             ?: record->action == FILE_READ_LINK && type != FILE_TYPE_SYMLINK
                                ? EINVAL
                                : 0;
    else if (record->action == FILE_LIST ? type != FILE_TYPE_DIRECTORY
                                         : !only_reads || !stop->is_readable ||
                                               type == FILE_TYPE_SYMLINK || stop->wants_directory)
        return false;
    emit(stop->keeper, stop->task, stop->pending);
    return true;
}

/* Whether the call changes how paths resolve, so that earlier events must be resolved first. */
static bool is_barrier(const struct file_record *record)
{
    bool moves_link = false, moves_directory = false;
    for (size_t i = 0; i < G_N_ELEMENTS(record->sights); i++) {
        moves_link |= record->sights[i].type == FILE_TYPE_SYMLINK;
        moves_directory |= record->sights[i].type == FILE_TYPE_DIRECTORY;
    }
    return record->action == FILE_SYMLINK || (record->action == FILE_RENAME && moves_directory) ||
           (record->action >= FILE_LINK && moves_link);
}

/* Returns whether the result is needed. */
static bool enter_path_call(struct stop *stop)
{
    struct file_record *record = &stop->pending->record;
    *record = read_record(stop);
    if (!read_operand(stop, 0) || !read_operand(stop, 1)) {
        if (errno == EPERM || errno == EACCES)
            keeper_doubt(stop->keeper, stop->task,
                         "its memory cannot be read without root, because it is not dumpable");
        else if (errno == ENAMETOOLONG)
            keeper_doubt(stop->keeper, stop->task,
                         "it works in a directory whose path is longer than 4,095 bytes");
        return false;
    }
    /* Linking an open file, which may have had no name, makes a new one. */
    if (record->action == FILE_LINK && (stop->is_personal || !*stop->pending->strings[1])) {
        *record = (struct file_record){.action = FILE_MAKE, .sights = {record->sights[1]}};
        memcpy(stop->pending->strings[0], stop->pending->strings[2],
               2 * sizeof stop->pending->strings[0]);
        return true;
    }
    const struct traced_call *call = stop->pending->call;
    stop->wants_directory =
        record->sights[0].type != FILE_TYPE_DIRECTORY &&
        (call->style == STYLE_OPEN_HOW ||
         (call->style == STYLE_OPEN && stop->arguments[call->options] & O_DIRECTORY));
    if ((stop->is_nameless && call->style != STYLE_HANDLE) || foretell(stop))
        return false;
    if (is_barrier(record) && !keeper_await_recorder(stop->keeper))
        keeper_doubt(stop->keeper, stop->task,
                     "it changed a link or a directory while proclens was held up, so earlier "
                     "paths may be wrong");
    return true;
}

/* A child that nobody traces would get ENOSYS from every call in the filter. */
static void keep_child_traced(const struct stop *stop)
{
    uint64_t flags = stop->arguments[1];
    bool in_memory = stop->pending->call->style == STYLE_CLONE_ARGUMENTS;
    if (in_memory &&
        task_read(stop->task, stop->arguments[1], &flags, sizeof flags) != sizeof flags)
        return;
    /* The wrappers would give pids of that namespace. */
    if (flags & CLONE_NEWPID)
        keeper_bypass_wrappers(stop->keeper);
    if (!(flags & CLONE_UNTRACED))
        return;
    flags &= ~(uint64_t)CLONE_UNTRACED;
    if (in_memory)
        task_write(stop->task, stop->arguments[1], &flags, sizeof flags);
    else
        ptrace(PTRACE_POKEUSER, stop->task->tid,
               stop->is_32_bit ? offsetof(struct user_regs_struct, rbx)
                               : offsetof(struct user_regs_struct, rdi),
               flags);
}

static bool enter(struct stop *stop)
{
    const struct traced_call *call = stop->pending->call;
    if (call->style == STYLE_CLONE || call->style == STYLE_CLONE_ARGUMENTS)
        keep_child_traced(stop);
    else if (!keeper_is_recording(stop->keeper))
        return false;
    else if (call->style == STYLE_PTRACE)
        keeper_doubt(stop->keeper, stop->task, call->cause);
    else if (call->style == STYLE_SANDBOX || call->style == STYLE_PRCTL)
        keeper_bypass_wrappers(stop->keeper); /* a filter of its own may forbid what they call */
    else
        return call->cause || enter_path_call(stop);
    return false;
}

void keeper_enter_call(struct keeper *keeper, struct task *task)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->tid, sizeof info, &info) < 0)
        return;
    struct pending_call pending;
    struct stop stop = {keeper, task, info.arch == AUDIT_ARCH_I386, .pending = &pending};
    for (size_t i = 0; i < G_N_ELEMENTS(info.seccomp.args); i++)
        stop.arguments[i + 1] =
            stop.is_32_bit ? (uint32_t)info.seccomp.args[i] : info.seccomp.args[i];
    pending.call = traced_call_find(stop.is_32_bit, info.seccomp.nr);
    if (pending.call && enter(&stop))
        task->pending = g_memdup2(&pending, sizeof pending);
}

/* Which file that was shows only in the new descriptor. */
static void emit_opened(struct keeper *keeper, const struct task *task,
                        struct pending_call *pending, int fd)
{
    char link[TASK_LINK_SIZE];
    struct stat status;
    task_link(task, fd, link);
    *pending->strings[1] = '\0';
    if (file_look(AT_FDCWD, link, true, pending->record.sights, &status) == 0 && status.st_nlink &&
        read_absolute_link(link, pending->strings[0]))
        emit(keeper, task, pending);
}

void keeper_leave_call(struct keeper *keeper, struct task *task)
{
    g_autofree struct pending_call *pending = g_steal_pointer(&task->pending);
    struct __ptrace_syscall_info info;
    if (!pending || ptrace(PTRACE_GET_SYSCALL_INFO, task->tid, sizeof info, &info) < 0)
        return;
    const struct traced_call *call = pending->call;
    struct file_record *record = &pending->record;
    record->number = info.exit.is_error ? (int)-info.exit.rval : 0;
    if (call->cause) {
        if (!record->number)
            keeper_doubt(keeper, task, call->cause);
        if (!record->number && call->style == STYLE_ROOT) {
            keeper->root_changed = true;
            keeper_bypass_wrappers(keeper);
        }
        return;
    }
    if (record->number >= FIRST_RESTART_ERROR)
        return;
    /* A new directory may get the inode of one that was removed. */
    if (record->action >= FILE_RENAME && record->sights[0].type != FILE_TYPE_REGULAR)
        __atomic_add_fetch(&keeper->lanes->renames, 1, __ATOMIC_RELEASE);
    if (call->style != STYLE_HANDLE)
        emit(keeper, task, pending);
    if (record->action == FILE_OPEN && !record->number &&
        (call->style == STYLE_HANDLE || path_is_personal(pending->strings[1])))
        emit_opened(keeper, task, pending, (int)info.exit.rval);
}
