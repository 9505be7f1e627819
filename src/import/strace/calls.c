#include "import/strace/calls.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/wait.h>

#include "import/log/descriptors.h"
#include "import/strace/values.h"

struct interpreter *interpreter_new(const struct import_options *options)
{
    struct interpreter *interpreter = g_new0(struct interpreter, 1);
    interpreter->log = log_new(options);
    for (size_t i = 0; i < G_N_ELEMENTS(interpreter->buffers); i++)
        interpreter->buffers[i] = (struct name_buffers){g_string_new(NULL), g_string_new(NULL)};
    return interpreter;
}

void interpreter_free(struct interpreter *interpreter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interpreter->buffers); i++) {
        g_string_free(interpreter->buffers[i].base, TRUE);
        g_string_free(interpreter->buffers[i].path, TRUE);
    }
    g_free(interpreter->flaws.damaged.places);
    g_free(interpreter->flaws.foreign.places);
    log_free(interpreter->log);
    g_free(interpreter);
}

static char *find_pwd(struct span arguments)
{
    strace_take_argument(&arguments);
    strace_take_argument(&arguments);
    g_auto(GStrv) environment = strace_read_strings(arguments);
    const char *path = g_environ_getenv(environment, "PWD");
    return path && *path == '/' && !g_str_has_suffix(path, "...") ? g_strdup(path) : NULL;
}

char *strace_call_directory(const struct strace_call *call)
{
    if (strace_call_is(call, CALL_EXEC))
        return find_pwd(call->arguments);
    struct span arguments = call->arguments;
    bool is_getcwd = strace_call_is(call, CALL_GETCWD);
    if (!is_getcwd && !scan_starts(arguments, "AT_FDCWD<"))
        return NULL;
    g_autoptr(GString) path = g_string_new(NULL);
    int number;
    bool is_read = is_getcwd ? strace_take_string(&arguments, path) == STRING_WHOLE
                             : strace_take_descriptor(&arguments, &number, path);
    return is_read && path->str[0] == '/' ? g_strdup(path->str) : NULL;
}

static void apply_getcwd(struct interpreter *interpreter, const struct strace_call *call)
{
    g_autofree char *path = strace_call_directory(call);
    if (path)
        log_change_directory(interpreter->log, call->id, &(struct file_name){.path = path});
}

static void apply_fork(struct interpreter *interpreter, const struct strace_call *call)
{
    struct span arguments = call->arguments;
    uint64_t flags = scan_take_through(&arguments, "flags=") ? strace_read_flags(arguments) : 0;
    if (flags & CLONE_UNTRACED)
        log_doubt(interpreter->log, call->id, "it made a child with CLONE_UNTRACED");
    log_fork(interpreter->log, call->id, call->result.value, flags);
}

static void apply_unshare(struct interpreter *interpreter, const struct strace_call *call)
{
    uint64_t flags = strace_read_flags(call->arguments);
    log_unshare(interpreter->log, call->id, flags & CLONE_NEWNS ? flags | CLONE_FS : flags);
}

static void apply_fcntl(struct descriptors *descriptors, int number, struct span rest, int result)
{
    if (scan_take(&rest, "F_DUPFD"))
        descriptors_duplicate(descriptors, number, result, scan_starts(rest, "_CLOEXEC"));
    else if (scan_take(&rest, "F_SETFD, "))
        descriptors_set_close_on_exec(descriptors, number, number, strace_read_flags(rest));
}

static void apply_close_range(struct log *log, int id, int first, struct span rest)
{
    int last = INT32_MAX;
    struct span limit = strace_take_argument(&rest);
    scan_take_int(&limit, &last);
    uint64_t flags = strace_read_flags(rest);
    log_unshare(log, id, flags & CLOSE_RANGE_UNSHARE ? CLONE_FILES : 0);
    if (flags & CLOSE_RANGE_CLOEXEC)
        descriptors_set_close_on_exec(log_descriptors(log, id), first, last, true);
    else
        descriptors_close(log_descriptors(log, id), first, last);
}

static void apply_descriptor_call(struct interpreter *interpreter, const struct strace_call *call)
{
    struct span rest = call->arguments;
    int number;
    if (!strace_take_descriptor(&rest, &number, interpreter->buffers->base))
        return;
    struct descriptors *descriptors = log_descriptors(interpreter->log, call->id);
    if (call->row->kind == CALL_CLOSE)
        descriptors_close(descriptors, number, number);
    else if (call->row->kind == CALL_CLOSE_RANGE)
        apply_close_range(interpreter->log, call->id, number, rest);
    else if (call->row->kind == CALL_FCNTL)
        apply_fcntl(descriptors, number, rest, call->result.value);
    else
        descriptors_duplicate(descriptors, number, call->result.value,
                              scan_find(rest, ", O_CLOEXEC"));
}

/* In a log that has no opens, what -y adds to reads and writes is all that there is to go by. */
static void apply_transfer(struct interpreter *interpreter, const struct strace_call *call)
{
    struct span rest = call->arguments;
    GString *path = interpreter->buffers->base;
    int number;
    if (interpreter->has_seen[CALL_OPEN] || !strace_take_descriptor(&rest, &number, path) ||
        number <= STDERR_FILENO || !path->len)
        return;
    struct file_event event = {
        .action = FILE_OPEN, .flags = call->row->flags, .path.path = path->str};
    log_add(interpreter->log, call->id, &event);
    log_doubt(interpreter->log, 0, "the log shows reads and writes of files, but not their opens");
}

static void apply_socket_path(struct interpreter *interpreter, const struct strace_call *call)
{
    struct span rest = call->arguments;
    GString *path = interpreter->buffers->path;
    struct file_event event = {.action = call->row->action, .flags = call->row->flags};
    if (scan_take_through(&rest, "sun_path=") && strace_take_string(&rest, path) == STRING_WHOLE &&
        log_resolve(interpreter->log, call->id, &(struct log_name){LOG_DIRECTORY, NULL, path->str},
                    &event.path))
        log_add(interpreter->log, call->id, &event);
}

static void apply_io_uring(struct interpreter *interpreter, const struct strace_call *call)
{
    log_doubt(interpreter->log, call->id, "it uses io_uring, whose requests strace cannot show");
}

static void apply_by_handle(struct interpreter *interpreter, const struct strace_call *call)
{
    log_doubt(interpreter->log, call->id, "it opened a file by its handle, which names no path");
    descriptors_open(log_descriptors(interpreter->log, call->id), call->result.value, NULL, false);
}

/* For calls that succeeded. */
static void (*const appliers[CALL_KIND_COUNT])(struct interpreter *, const struct strace_call *) = {
    [CALL_GETCWD] = apply_getcwd,
    [CALL_FORK] = apply_fork,
    [CALL_UNSHARE] = apply_unshare,
    [CALL_CLOSE] = apply_descriptor_call,
    [CALL_CLOSE_RANGE] = apply_descriptor_call,
    [CALL_DUP] = apply_descriptor_call,
    [CALL_FCNTL] = apply_descriptor_call,
    [CALL_SOCKET_PATH] = apply_socket_path,
    [CALL_TRANSFER] = apply_transfer,
    [CALL_IO_URING] = apply_io_uring,
    [CALL_BY_HANDLE] = apply_by_handle,
};

/* Where strace itself does not know a call, it prints AT_FDCWD as a number. */
static void apply_unknown(struct interpreter *interpreter, const struct strace_call *call)
{
    struct span arguments = call->arguments;
    if (!call->result.error &&
        (scan_starts(arguments, "AT_FDCWD") || scan_starts(arguments, "0xffffff9c,") ||
         scan_starts(arguments, "0xffffffffffffff9c,")))
        log_doubt(interpreter->log, call->id, "it gave a path to a system call that is not known");
}

void interpreter_apply(struct interpreter *interpreter, const struct strace_call *call)
{
    struct log *log = interpreter->log;
    if (call->clock)
        log_set_time(log, call->time, call->clock == CLOCK_SINCE_1970);
    log_see(log, call->id);
    if (call->is_exit) {
        interpreter->has_seen_exit = true;
        log_exit(log, call->id, call->result.value);
        return;
    }
    if (!call->row) {
        apply_unknown(interpreter, call);
        return;
    }
    interpreter->has_seen[call->row->kind] = true;
    struct span arguments = call->arguments;
    int code;
    if (call->row->kind == CALL_EXIT)
        log_ending(log, call->id,
                   scan_take_int(&arguments, &code) ? W_EXITCODE(code & 0xff, 0) : -1);
    else if (call->result.is_known && *call->row->arguments)
        interpreter_apply_path_call(interpreter, call);
    else if (call->result.is_known && !call->result.error && appliers[call->row->kind])
        appliers[call->row->kind](interpreter, call);
}

struct recording *interpreter_finish(struct interpreter *interpreter, GError **error)
{
    struct log *log = interpreter->log;
    struct strace_flaws *flaws = &interpreter->flaws;
    const bool *has_seen = interpreter->has_seen;
    if (flaws->is_from_stderr)
        log_report_output(log, &flaws->foreign);
    damage_merge(&flaws->damaged, &flaws->foreign);
    log_report_damage(log, &flaws->damaged);
    if (interpreter->has_trusted_descriptor && !has_seen[CALL_CLOSE])
        log_hint(log, "the log does not show dup or close, so each descriptor is taken to be what "
                      "was last opened under its number; strace names each with -y");
    return log_finish(log, interpreter->has_seen_exit || has_seen[CALL_EXIT] || has_seen[CALL_MMAP],
                      error);
}
