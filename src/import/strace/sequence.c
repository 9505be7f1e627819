#include "import/strace/sequence.h"

enum {
    MOST_HELD = 2 << 20, /* bytes */
    UNKNOWN_PID = 1,
};

struct sequence sequence_make(const struct import_options *options, int first_pid)
{
    return (struct sequence){.interpreter = interpreter_new(options),
                             .seeks_directory = !options->directory,
                             .first_pid = first_pid ?: options->root_pid ?: UNKNOWN_PID};
}

void sequence_clear(struct sequence *sequence)
{
    g_queue_clear_full(&sequence->held, g_free);
    interpreter_free(sequence->interpreter);
}

static size_t size_of(const struct strace_call *call)
{
    return sizeof *call + span_length(call->arguments);
}

static void hold(struct sequence *sequence, const struct strace_call *call)
{
    struct strace_call *copy = g_malloc(size_of(call));
    size_t length = span_length(call->arguments);
    const char *text = memcpy(copy + 1, call->arguments.at, length);
    *copy = *call;
    copy->arguments = (struct span){text, text + length};
    g_queue_push_tail(&sequence->held, copy);
    sequence->held_size += size_of(call);
}

static void apply(struct sequence *sequence, struct strace_call *call)
{
    call->id = call->id == FIRST_PROCESS ? sequence->first_pid : call->id;
    interpreter_apply(sequence->interpreter, call);
}

static void apply_held(struct sequence *sequence, GList *link)
{
    g_autofree struct strace_call *call = link->data;
    g_queue_delete_link(&sequence->held, link);
    sequence->held_size -= size_of(call);
    apply(sequence, call);
}

static bool is_stranger(const struct sequence *sequence, int id)
{
    return id != sequence->first_id && !log_is_running(sequence->interpreter->log, id);
}

/* Applies the held fork that made a task, after those that made its ancestors. */
static bool apply_birth(struct sequence *sequence, int id, int generations)
{
    for (GList *link = sequence->held.head; link; link = link->next) {
        const struct strace_call *call = link->data;
        if (strace_call_child(call) != id)
            continue;
        if (is_stranger(sequence, call->id) &&
            (!generations || !apply_birth(sequence, call->id, generations - 1)))
            return false;
        apply_held(sequence, link);
        return true;
    }
    return false;
}

/* The threads of a process that is ending still have lines, but none of a call that returned. */
static bool may_be_newborn(const struct sequence *sequence, const struct strace_call *call)
{
    const struct log *log = sequence->interpreter->log;
    return is_stranger(sequence, call->id) &&
           (!log_has_task(log, call->id) || (!call->is_exit && call->result.is_known));
}

static void release(struct sequence *sequence, bool can_wait)
{
    enum {
        GENERATIONS = 16
    };
    while (sequence->held.head) {
        const struct strace_call *call = sequence->held.head->data;
        if (may_be_newborn(sequence, call) && !apply_birth(sequence, call->id, GENERATIONS) &&
            can_wait)
            return;
        if (sequence->held.head)
            apply_held(sequence, sequence->held.head);
    }
}

/* Once another task has moved, only the first one is known to be where the command started. */
static void seek_directory(struct sequence *sequence, const struct strace_call *call)
{
    bool is_first = call->id == sequence->first_id;
    if (strace_call_is(call, CALL_CHDIR) && !call->result.error) {
        sequence->has_moved = true;
        sequence->seeks_directory = !is_first;
        return;
    }
    /* PWD is only what a shell once said, so it counts for the command itself alone. */
    bool counts =
        strace_call_is(call, CALL_EXEC) ? !sequence->held.length : is_first || !sequence->has_moved;
    g_autofree char *path = counts ? strace_call_directory(call) : NULL;
    if (path) {
        log_set_first_directory(sequence->interpreter->log, path);
        sequence->seeks_directory = false;
    }
}

static void prepare(struct sequence *sequence, const struct stream *stream,
                    const struct strace_call *call)
{
    if (!sequence->has_task)
        sequence->first_id = call->id;
    sequence->has_task = true;
    if (sequence->seeks_directory)
        seek_directory(sequence, call);
    sequence->first_pid = stream_first_pid(stream) ?: sequence->first_pid;
    bool knows_pid = sequence->first_id != FIRST_PROCESS || stream_first_pid(stream);
    sequence->has_begun =
        (knows_pid && !sequence->seeks_directory) || sequence->held_size > MOST_HELD;
}

void sequence_add(struct sequence *sequence, const struct stream *stream, struct strace_call *call)
{
    bool was_waiting = sequence->has_begun && sequence->held.length;
    if (!sequence->has_begun)
        prepare(sequence, stream, call);
    bool can_wait = stream_is_forking(stream) && sequence->held_size <= MOST_HELD;
    if (sequence->has_begun && !sequence->held.length &&
        !(can_wait && may_be_newborn(sequence, call))) {
        apply(sequence, call);
        return;
    }
    hold(sequence, call);
    if (sequence->has_begun && (!was_waiting || !can_wait || strace_call_child(call)))
        release(sequence, can_wait);
}

struct recording *sequence_finish(struct sequence *sequence, GError **error)
{
    release(sequence, false);
    return interpreter_finish(sequence->interpreter, error);
}
