#include "import/strace/stream.h"

#include "base/clock.h"

#define DAY (24 * 3600 * SECOND)

/* The start of a call. */
struct beginning {
    int id;
    const struct call_row *row;
    GString *text;
    size_t line;
};

struct stream {
    struct input *input;
    const char *file;
    struct strace_flaws *flaws;
    struct speakers speakers;
    GHashTable *unfinished;   /* struct beginning, by task */
    struct beginning *broken; /* a call in whose middle other output ended the line; or NULL */
    struct beginning *joined; /* holds the text of the last call that came in parts */
    unsigned fork_count;      /* among the unfinished */
    enum clock_kind clock;
    int64_t time;
    bool has_calls, has_pid_column, is_in_summary;
};

static void beginning_free(void *pointer)
{
    struct beginning *beginning = pointer;
    if (beginning)
        g_string_free(beginning->text, TRUE);
    g_free(beginning);
}

struct stream *stream_new(struct input *input, struct strace_flaws *flaws, int64_t time)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){.input = input,
                              .file = g_intern_string(input_name(input)),
                              .flaws = flaws,
                              .unfinished = g_hash_table_new_full(NULL, NULL, NULL, beginning_free),
                              .time = time};
    speakers_init(&stream->speakers);
    return stream;
}

void stream_free(struct stream *stream)
{
    speakers_clear(&stream->speakers);
    g_hash_table_unref(stream->unfinished);
    beginning_free(stream->broken);
    beginning_free(stream->joined);
    g_free(stream);
}

bool stream_is_forking(const struct stream *stream)
{
    return stream->fork_count;
}

int stream_first_pid(const struct stream *stream)
{
    return stream->speakers.first_pid;
}

static void count_line(struct stream *stream, struct damage *damage)
{
    damage_add(damage, stream->file, input_line_number(stream->input));
}

static bool is_fork(const struct call_row *row)
{
    return row && row->kind == CALL_FORK;
}

static struct beginning *take_unfinished(struct stream *stream, int id)
{
    struct beginning *beginning = NULL;
    g_hash_table_steal_extended(stream->unfinished, GINT_TO_POINTER(id), NULL, (void **)&beginning);
    stream->fork_count -= beginning && is_fork(beginning->row);
    return beginning;
}

static struct beginning *keep(const struct strace_call *call)
{
    GString *text = g_string_new_len(call->arguments.at, (gssize)span_length(call->arguments));
    return g_memdup2(&(struct beginning){call->id, call->row, text, call->line},
                     sizeof(struct beginning));
}

static void join(struct stream *stream, struct beginning *beginning, struct span rest,
                 struct strace_call *call)
{
    beginning_free(stream->joined);
    stream->joined = beginning;
    GString *text = g_string_append_len(beginning->text, rest.at, (gssize)span_length(rest));
    call->id = beginning->id;
    call->row = beginning->row;
    call->line = beginning->line;
    call->arguments = (struct span){text->str, text->str + text->len};
}

static bool take_unfinished_mark(struct span *text)
{
    return scan_take_end(text, " <unfinished ...>") || scan_take_end(text, " <detached ...>");
}

/* A thread's exec that succeeds ends with "<pid changed to 12 ...>". */
static bool take_change_of_pid(struct span *text)
{
    struct span rest = *text;
    const char *mark = scan_take_end(&rest, " ...>") ? scan_find(rest, " <pid changed to ") : NULL;
    text->end = mark ?: text->end;
    return mark;
}

/* Says whether the call is whole. If not, it is kept for the line that has the rest. */
static bool finish(struct stream *stream, struct strace_call *call)
{
    if (take_unfinished_mark(&call->arguments)) {
        beginning_free(take_unfinished(stream, call->id));
        g_hash_table_insert(stream->unfinished, GINT_TO_POINTER(call->id), keep(call));
        stream->fork_count += is_fork(call->row);
        return false;
    }
    if (take_change_of_pid(&call->arguments) || strace_take_result(&call->arguments, &call->result))
        return true;
    stream->broken = keep(call);
    return false;
}

static void give_up_broken(struct stream *stream)
{
    struct beginning *broken = g_steal_pointer(&stream->broken);
    if (broken)
        damage_add(broken->row ? &stream->flaws->damaged : &stream->flaws->foreign, stream->file,
                   broken->line);
    beginning_free(broken);
}

/* Takes "strace: Process 12 attached" from the end of any line. */
static void take_announcement(struct stream *stream, struct span *text)
{
    struct span rest = *text;
    if (!scan_take_end(&rest, " attached") && !scan_take_end(&rest, " detached") &&
        !scan_take_end(&rest, " threads"))
        return;
    const char *start = scan_find(rest, "strace: Process ") ?: scan_find(rest, "Process ");
    int pid;
    if (!start || !scan_take_through(&rest, "Process ") || !scan_take_int(&rest, &pid))
        return;
    text->end = start;
    stream->flaws->is_from_stderr = true;
    if (stream->has_calls)
        speakers_announce(&stream->speakers, pid);
    else if (!stream->speakers.first_pid)
        stream->speakers.first_pid = pid;
}

static bool has_ending(struct span text)
{
    struct strace_result result;
    return take_unfinished_mark(&text) || strace_take_result(&text, &result);
}

/* Output that lacks a newline lands in front of a line of strace's. */
static bool find_line_after_output(struct span text, struct strace_line *line)
{
    const char *tag = scan_find(text, "[pid "), *opening = scan_find(text, "(");
    struct strace_line found = {0};
    if (tag)
        strace_line_parse((struct span){tag, text.end}, &found);
    for (const char *at = text.at; !tag && opening && at < opening && !found.row; at++)
        if (opening - at < 20 && call_row_find((struct span){at, opening}) && has_ending(text))
            strace_line_parse((struct span){at, text.end}, &found);
    if (found.kind != LINE_FOREIGN)
        *line = found;
    return found.kind != LINE_FOREIGN;
}

static bool may_hide_a_line(const struct strace_line *line)
{
    if (line->kind == LINE_CALL && !line->row && !line->pid && !line->clock)
        return scan_starts(line->text, "\"") || scan_starts(line->text, "AT_FDCWD") ||
               !has_ending(line->text);
    return line->kind == LINE_FOREIGN;
}

static void advance_clock(struct stream *stream, const struct strace_line *line)
{
    int64_t time = line->time;
    if (line->clock == CLOCK_SINCE_LAST_LINE)
        time = MIN(stream->time + time, INT64_MAX / 2);
    else if (line->clock == CLOCK_OF_DAY && time < stream->time)
        time += (MIN(stream->time, INT64_MAX / 2) - time + DAY / 2) / DAY * DAY;
    if (line->clock) {
        stream->clock = line->clock;
        stream->time = time;
    }
}

static bool resume(struct stream *stream, const struct strace_line *line, struct strace_call *call)
{
    struct beginning *beginning = take_unfinished(stream, call->id);
    if (beginning && beginning->row == line->row) {
        join(stream, beginning, line->text, call);
        return finish(stream, call);
    }
    beginning_free(beginning);
    /* A thread's exec is taken as done before the leader resumes it. */
    if (line->row && line->row->kind != CALL_EXEC)
        count_line(stream, &stream->flaws->damaged);
    return false;
}

static bool read_own_line(struct stream *stream, const struct strace_line *line,
                          struct strace_call *call)
{
    give_up_broken(stream);
    advance_clock(stream, line);
    stream->has_calls = true;
    stream->flaws->is_from_stderr |= line->is_tagged;
    stream->has_pid_column |= line->pid && !line->is_tagged;
    call->id = speakers_identify(&stream->speakers, line, stream->fork_count);
    if (line->kind == LINE_RESUMED)
        return resume(stream, line, call);
    if (line->kind == LINE_CALL) {
        call->row = line->row;
        call->arguments = line->text;
        return finish(stream, call);
    }
    beginning_free(take_unfinished(stream, call->id));
    if (line->kind == LINE_EXIT) {
        call->is_exit = true;
        call->result.value = line->number;
        return true;
    }
    struct beginning *exec = take_unfinished(stream, line->number);
    speakers_exit(&stream->speakers, line->number);
    if (exec)
        join(stream, exec, scan_of(""), call);
    return exec;
}

static bool read_foreign_line(struct stream *stream, struct span text, struct strace_call *call)
{
    if (stream->broken && !stream->has_pid_column && has_ending(text)) {
        stream->flaws->is_from_stderr = true;
        join(stream, g_steal_pointer(&stream->broken), text, call);
        return finish(stream, call);
    }
    bool is_strace = scan_starts(text, "[pid ") || stream->has_pid_column;
    if (!stream->is_in_summary)
        count_line(stream, is_strace ? &stream->flaws->damaged : &stream->flaws->foreign);
    return false;
}

static bool read_line(struct stream *stream, struct span text, struct strace_call *call)
{
    take_announcement(stream, &text);
    if (text.at == text.end)
        return false;
    struct strace_line line;
    strace_line_parse(text, &line);
    if (!stream->has_pid_column && may_hide_a_line(&line)) {
        if (find_line_after_output(text, &line))
            count_line(stream, &stream->flaws->foreign);
        else if (stream->broken && !has_ending(text))
            line.kind = LINE_FOREIGN;
    }
    stream->is_in_summary |= line.kind == LINE_SUMMARY;
    if (line.kind == LINE_REMARK || line.kind == LINE_SUMMARY) {
        advance_clock(stream, &line);
        return false;
    }
    if (line.kind == LINE_FOREIGN || (stream->has_pid_column && !line.pid))
        return read_foreign_line(stream, text, call);
    return read_own_line(stream, &line, call);
}

bool stream_take(struct stream *stream, struct strace_call *call)
{
    for (struct span text; input_take_line(stream->input, &text);) {
        *call = (struct strace_call){.arguments = {text.at, text.at},
                                     .result.is_known = true,
                                     .file = stream->file,
                                     .line = input_line_number(stream->input)};
        if (!read_line(stream, text, call))
            continue;
        call->clock = stream->clock;
        call->time = stream->time;
        if (!stream->has_pid_column && strace_call_child(call))
            speakers_fork(&stream->speakers, strace_call_child(call));
        if (!stream->has_pid_column && (call->is_exit || strace_call_is(call, CALL_EXIT)))
            speakers_exit(&stream->speakers, call->id);
        return true;
    }
    give_up_broken(stream);
    return false;
}
