#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "import/log/descriptors.h"
#include "import/strace/calls.h"
#include "import/strace/values.h"
#include "probe/file_calls.h"

struct path_call {
    struct log_name names[2];
    struct file_event event;
    uint64_t open_flags;
    struct span details; /* the argument that the row marks with `v` */
    bool has_path, allows_empty_path;
    enum strace_string worst_string;
};

static void read_at_flags(struct path_call *parsed, uint64_t given)
{
    unsigned *flags = &parsed->event.flags;
    parsed->allows_empty_path |= (given & AT_EMPTY_PATH) != 0;
    *flags &= given & AT_SYMLINK_NOFOLLOW ? ~FILE_FOLLOWS : ~0;
    *flags |= given & AT_SYMLINK_FOLLOW ? FILE_FOLLOWS : 0;
    *flags |= parsed->event.action == FILE_REMOVE && given & AT_REMOVEDIR ? FILE_IS_DIRECTORY : 0;
}

static void read_other_argument(struct path_call *parsed, char letter, struct span argument)
{
    unsigned *flags = &parsed->event.flags;
    if (letter == 'o') {
        parsed->open_flags = strace_read_flags(argument);
        struct file_record record = file_record_of_open(parsed->open_flags);
        parsed->event.action = record.action;
        *flags = record.flags;
    } else if (letter == 'a') {
        read_at_flags(parsed, strace_read_flags(argument));
    } else if (letter == 'r') {
        *flags |= strace_read_flags(argument) & RENAME_EXCHANGE ? FILE_EXCHANGES : 0;
    } else if (letter == 'l') {
        *flags |= span_is(argument, "0") ? FILE_TRUNCATES : 0;
    } else if (letter == 'v') {
        parsed->details = argument;
    }
}

static void read_arguments(struct interpreter *interpreter, const struct strace_call *call,
                           struct path_call *parsed)
{
    struct span rest = call->arguments;
    for (const char *letter = call->row->arguments; *letter; letter++) {
        size_t which = *letter == 'D' || *letter == 'P' || *letter == 't';
        struct name_buffers *buffers = &interpreter->buffers[which];
        struct log_name *name = &parsed->names[which];
        if (*letter == 'd' || *letter == 'D') {
            if (!strace_take_descriptor(&rest, &name->descriptor, buffers->base))
                parsed->worst_string = STRING_DAMAGED;
            name->base = buffers->base->len ? buffers->base->str : NULL;
        } else if (*letter == 'p' || which) {
            enum strace_string kind = strace_take_string(&rest, buffers->path);
            name->path = buffers->path->str;
            parsed->has_path = true;
            if (kind == STRING_NULL)
                parsed->allows_empty_path = true;
            else
                parsed->worst_string = MAX(parsed->worst_string, kind);
        } else {
            read_other_argument(parsed, *letter, strace_take_argument(&rest));
        }
    }
}

static bool check_strings(struct interpreter *interpreter, const struct strace_call *call,
                          enum strace_string worst)
{
    /* The kernel could not read such a path either. */
    bool is_refused = call->result.error == EFAULT || call->result.error == ENAMETOOLONG;
    if (worst == STRING_DAMAGED)
        damage_add(&interpreter->flaws.damaged, call->file, call->line);
    else if (worst == STRING_CUT && !is_refused)
        log_doubt(interpreter->log, call->id, "strace cut a path short; give it a larger -s");
    else if (worst == STRING_POINTER && !is_refused)
        log_doubt(interpreter->log, call->id, "strace shows a pointer in place of a path");
    return worst == STRING_WHOLE;
}

static bool resolve(struct interpreter *interpreter, int id, struct path_call *parsed)
{
    struct file_event *event = &parsed->event;
    const struct log_name *name = parsed->names;
    interpreter->has_trusted_descriptor |= event->action != FILE_CHANGE &&
                                           name->descriptor != LOG_DIRECTORY && !name->base &&
                                           name->path[0] != '/';
    event->other.path = event->action == FILE_SYMLINK ? name[1].path : NULL;
    return log_resolve(interpreter->log, id, &name[0], &event->path) &&
           ((event->action != FILE_LINK && event->action != FILE_RENAME) ||
            log_resolve(interpreter->log, id, &name[1], &event->other));
}

/* A descriptor's own file was noted when it was opened, so looking at it again adds nothing. */
static bool adds_nothing(struct log *log, const struct strace_call *call,
                         const struct path_call *parsed)
{
    const struct log_name *name = parsed->names;
    if (*name->path)
        return false;
    if (call->result.error || (parsed->has_path && !parsed->allows_empty_path))
        return true;
    enum file_action action = parsed->event.action;
    /* One that is not known is a pipe, or was opened before the log began. */
    if (action == FILE_CHANGE)
        return !name->base && !descriptors_path(log_descriptors(log, call->id), name->descriptor);
    return call->row->kind != CALL_CHDIR && action != FILE_LIST && action != FILE_EXECUTE &&
           action != FILE_LINK;
}

/* Any process maps memory and closes files long before it lists a directory. */
static bool shows_listing(const struct interpreter *interpreter)
{
    const bool *has_seen = interpreter->has_seen;
    return has_seen[CALL_LIST] || (has_seen[CALL_MMAP] && has_seen[CALL_CLOSE]);
}

static void apply_open(struct interpreter *interpreter, const struct strace_call *call,
                       struct path_call *parsed)
{
    struct file_event *event = &parsed->event;
    uint64_t flags = parsed->open_flags;
    if (flags & O_DIRECTORY && !event->error)
        event->path.type = FILE_TYPE_DIRECTORY;
    log_add(interpreter->log, call->id, event);
    if (event->error)
        return;
    if (flags & O_DIRECTORY && event->action == FILE_OPEN && !shows_listing(interpreter)) {
        event->action = FILE_LIST;
        event->flags = FILE_FOLLOWS;
        log_add(interpreter->log, call->id, event);
    }
    descriptors_open(log_descriptors(interpreter->log, call->id), call->result.value, &event->path,
                     flags & O_CLOEXEC);
}

/* Without the path, what the call replaced is still no longer true. */
static void apply_unresolved(struct log *log, const struct strace_call *call)
{
    if (call->result.error)
        return;
    if (call->row->kind == CALL_OPEN)
        descriptors_open(log_descriptors(log, call->id), call->result.value, NULL, false);
    else if (call->row->kind == CALL_CHDIR)
        log_change_directory(log, call->id, NULL);
    else if (call->row->kind == CALL_EXEC)
        log_exec(log, call->id, NULL, NULL);
}

void interpreter_apply_path_call(struct interpreter *interpreter, const struct strace_call *call)
{
    struct log *log = interpreter->log;
    const struct call_row *row = call->row;
    struct path_call parsed = {
        .names = {{LOG_DIRECTORY, NULL, ""}, {LOG_DIRECTORY, NULL, ""}},
        .details = scan_of(""),
        .event = {.action = row->action, .flags = row->flags, .error = call->result.error},
    };
    read_arguments(interpreter, call, &parsed);
    bool is_whole = check_strings(interpreter, call, parsed.worst_string);
    if (is_whole && adds_nothing(log, call, &parsed))
        return;
    if (!is_whole || !resolve(interpreter, call->id, &parsed)) {
        apply_unresolved(log, call);
    } else if (row->kind == CALL_OPEN) {
        apply_open(interpreter, call, &parsed);
    } else if (row->kind == CALL_EXEC && !parsed.event.error) {
        g_auto(GStrv) arguments = strace_read_strings(parsed.details);
        log_exec(log, call->id, parsed.names, arguments);
    } else {
        if (row->kind == CALL_STAT && scan_find(parsed.details, "_mode=S_IFDIR"))
            parsed.event.path.type = FILE_TYPE_DIRECTORY;
        log_add(log, call->id, &parsed.event);
        if (row->kind == CALL_CHDIR && !parsed.event.error)
            log_change_directory(log, call->id, &parsed.event.path);
        if (row->kind == CALL_CHROOT && !parsed.event.error)
            log_doubt(log, call->id,
                      "it changed its root directory, so its paths mean other files");
    }
}
