#include "base/error.h"
#include "import/strace/sequence.h"
#include "import/strace/strace.h"

/* One task's file. It is open only from its task's birth to its end. */
struct member {
    const char *path;
    int pid;
    struct input *input;
    struct stream *stream;
    struct strace_call next;
    unsigned turn; /* a later one goes first among equal times */
    bool has_parent, is_active, is_done, shares_directory;
};

struct family {
    struct sequence sequence;
    input_opener *open_member;
    GArray *members;
    GHashTable *by_pid;
    GPtrArray *active; /* the one to go next is last */
    unsigned turns;
    int64_t time;
    GError *error;
};

static struct member *find_member(const struct family *family, int pid)
{
    return g_hash_table_lookup(family->by_pid, GINT_TO_POINTER(pid));
}

static void close_member(void *pointer)
{
    struct member *member = pointer;
    g_clear_pointer(&member->stream, stream_free);
    g_clear_pointer(&member->input, input_free);
}

static struct input *open_text(struct family *family, const struct member *member)
{
    struct input *input = family->error ? NULL : family->open_member(member->path, &family->error);
    if (input)
        input_begin_text(input);
    return input;
}

/* Pids wrap around, so only the forks tell which file is the first. */
static void mark_children(struct family *family, const struct member *member)
{
    OWNED(input) input = open_text(family, member);
    for (struct span text; input && input_take_line(input, &text);) {
        /* Most calls give 0, which no fork does. */
        bool may_be_fork = span_length(text) > 2 && !scan_take_end(&text, " 0") &&
                           (scan_find(text, "clone") || scan_find(text, "fork"));
        if (!may_be_fork)
            continue;
        struct strace_line line;
        strace_line_parse(text, &line);
        struct strace_call call = {.row = line.row};
        struct member *child = strace_take_result(&line.text, &call.result)
                                   ? find_member(family, strace_call_child(&call))
                                   : NULL;
        if (child)
            child->has_parent = true;
    }
}

/* The times of -r count from the last line of any file, so they give no order. */
static bool advance(struct family *family, struct member *member)
{
    if (stream_take(member->stream, &member->next)) {
        member->next.id = member->next.id == FIRST_PROCESS ? member->pid : member->next.id;
        if (member->next.clock == CLOCK_SINCE_LAST_LINE) {
            member->next.clock = CLOCK_NONE;
            member->next.time = 0;
        }
        return true;
    }
    if (!family->error && input_check(member->input, &family->error) && input_damage(member->input))
        fail(&family->error, ERROR_FAILED, "%s: %s", member->path, input_damage(member->input));
    close_member(member);
    member->is_done = true;
    return false;
}

static bool goes_before(const struct member *member, const struct member *other)
{
    return member->next.time != other->next.time ? member->next.time < other->next.time
                                                 : member->turn > other->turn;
}

static void enqueue(struct family *family, struct member *member)
{
    int place = (int)family->active->len;
    while (place && !goes_before(member, family->active->pdata[place - 1]))
        place--;
    g_ptr_array_insert(family->active, place, member);
    member->is_active = true;
}

static void activate(struct family *family, struct member *member)
{
    if (!member || member->is_active || member->is_done)
        return;
    if (!member->stream) {
        if (!(member->input = open_text(family, member)))
            return;
        member->stream =
            stream_new(member->input, &family->sequence.interpreter->flaws, family->time);
        if (!advance(family, member))
            return;
    }
    member->turn = ++family->turns;
    enqueue(family, member);
}

static void check_order(struct family *family, struct member *member, struct member *child)
{
    const struct strace_call *call = &member->next;
    if (child && scan_find(call->arguments, "CLONE_FS"))
        member->shares_directory = child->shares_directory = true;
    if (member->shares_directory && !call->clock && strace_call_is(call, CALL_CHDIR))
        log_doubt(family->sequence.interpreter->log, 0,
                  "threads changed their directory, and the files have no times to tell when; give "
                  "strace -ttt");
}

/* With -A, the lines of the next task with the same pid follow an exit, and wait for its birth. */
static void run(struct family *family)
{
    while (family->active->len && !family->error) {
        struct member *member = g_ptr_array_steal_index(family->active, family->active->len - 1);
        struct member *child = find_member(family, strace_call_child(&member->next));
        bool is_exit = member->next.is_exit;
        member->is_active = false;
        family->time = member->next.time;
        check_order(family, member, child);
        sequence_add(&family->sequence, member->stream, &member->next);
        if (advance(family, member) && !is_exit)
            enqueue(family, member);
        activate(family, child);
    }
}

static void read_members(struct family *family)
{
    struct member *members = (struct member *)family->members->data;
    size_t count = family->members->len;
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(family->by_pid, GINT_TO_POINTER(members[i].pid), &members[i]);
    for (size_t i = 0; i < count; i++)
        mark_children(family, &members[i]);
    for (int takes_any = 0; takes_any <= 1; takes_any++) {
        for (size_t i = 0; i < count; i++) {
            while ((takes_any || !members[i].has_parent) && !members[i].is_done && !family->error) {
                activate(family, &members[i]);
                run(family);
            }
        }
    }
}

struct recording *import_strace_family(const GPtrArray *paths, input_opener *open_member,
                                       const struct import_options *options, GError **error)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    g_array_set_clear_func(members, close_member);
    for (size_t i = 0; i < paths->len; i++) {
        struct member member = {.path = paths->pdata[i],
                                .pid = strace_pid_in_name(paths->pdata[i])};
        g_array_append_val(members, member);
    }
    struct family family = {.sequence = sequence_make(options, 0),
                            .open_member = open_member,
                            .members = members,
                            .by_pid = by_pid,
                            .active = active};
    read_members(&family);
    struct recording *recording = family.error ? NULL : sequence_finish(&family.sequence, error);
    if (family.error)
        g_propagate_error(error, family.error);
    sequence_clear(&family.sequence);
    return recording;
}
