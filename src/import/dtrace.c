#include "import/dtrace.h"

#include "import/log/log.h"
#include "import/scan.h"

enum {
    /* Each processor has its own buffer, so lines come out of order by up to this many. */
    MOST_HELD = 1 << 16,
    DARWIN_ACCESS_MODE = 3,
    DARWIN_READ_ONLY = 0,
    DARWIN_WRITE_ONLY = 1,
    DARWIN_NOFOLLOW = 0x100,
    DARWIN_CREATE = 0x200,
    DARWIN_TRUNCATE = 0x400,
    DARWIN_EXCLUSIVE = 0x800,
    DARWIN_DIRECTORY = 0x100000,
};

/* 12 4211 open("a", 0x0, 0x1B6) */
struct probe {
    uint64_t index;
    int pid;
    struct span name, arguments;
    size_t line;
};

static bool parse_probe(struct span text, struct probe *probe)
{
    if (!span_take_number(&text, 10, &probe->index) || !scan_take(&text, " ") ||
        !scan_take_int(&text, &probe->pid) || !probe->pid || !scan_take(&text, " "))
        return false;
    probe->name.at = text.at;
    if (!scan_take_through(&text, "(") || !scan_take_end(&text, ")"))
        return false;
    probe->name.end = text.at - 1;
    probe->arguments = text;
    return true;
}

bool import_dtrace_recognise(struct span head)
{
    struct probe probe;
    for (struct span text; span_take_line(&head, &text);) {
        scan_trim_end(&text);
        if (parse_probe(text, &probe) &&
            (span_is(probe.name, "dtrace_BEGIN") || span_is(probe.name, "proc_start")))
            return true;
    }
    return false;
}

/* Paths are not escaped, so only what follows a quote tells that it is the closing one. */
static char *take_path(struct span *text, const char *closer)
{
    const char *end = scan_take(text, "\"") ? scan_find(*text, closer) : NULL;
    if (!end || end == text->at)
        return NULL;
    char *path = scan_copy((struct span){text->at, end});
    text->at = end + strlen(closer);
    return path;
}

static char *read_last_path(struct span text)
{
    return scan_take(&text, "\"") && scan_take_end(&text, "\"") && text.at < text.end
               ? scan_copy(text)
               : NULL;
}

static bool resolve(struct log *log, int pid, const char *path, struct file_name *name)
{
    return log_resolve(log, pid, &(struct log_name){LOG_DIRECTORY, NULL, path}, name);
}

static bool apply_start(struct log *log, int pid, struct span arguments)
{
    int parent;
    if (!scan_take_int(&arguments, &parent) || !parent)
        return false;
    log_start(log, parent, pid);
    return true;
}

static bool apply_exit(struct log *log, int pid, struct span arguments G_GNUC_UNUSED)
{
    log_exit(log, pid, -1);
    return true;
}

/* "/bin/ls", [2, ls\001-l\0] */
static bool apply_exec(struct log *log, int pid, struct span arguments)
{
    g_autofree char *path = take_path(&arguments, "\", [");
    if (!path || !scan_take_through(&arguments, ", ") || !scan_take_end(&arguments, "\\0]"))
        return false;
    g_autofree char *escaped = scan_copy(arguments);
    for (const char *at = escaped; (at = strchr(at, '\\')); at += 2)
        if (!at[1])
            return false;
    g_autofree char *joined = g_strcompress(escaped);
    g_auto(GStrv) words = g_strsplit(joined, "\1", -1);
    log_exec(log, pid, &(struct log_name){LOG_DIRECTORY, NULL, path}, words);
    return true;
}

static bool apply_chdir(struct log *log, int pid, struct span arguments)
{
    g_autofree char *path = read_last_path(arguments);
    struct file_event event = {
        .action = FILE_PROBE, .flags = FILE_FOLLOWS, .path.type = FILE_TYPE_DIRECTORY};
    if (path && resolve(log, pid, path, &event.path)) {
        log_add(log, pid, &event);
        log_change_directory(log, pid, &event.path);
    }
    return path;
}

static unsigned translate_flags(uint64_t flags)
{
    uint64_t access = flags & DARWIN_ACCESS_MODE;
    return (access != DARWIN_WRITE_ONLY ? FILE_READS : 0) |
           (access != DARWIN_READ_ONLY ? FILE_WRITES : 0) |
           (flags & DARWIN_NOFOLLOW ? 0 : FILE_FOLLOWS) |
           (flags & DARWIN_CREATE ? FILE_CREATES : 0) |
           (flags & DARWIN_TRUNCATE ? FILE_TRUNCATES : 0) |
           (flags & DARWIN_EXCLUSIVE ? FILE_EXCLUSIVE : 0);
}

static bool apply_open(struct log *log, int pid, struct span arguments)
{
    g_autofree char *path = take_path(&arguments, "\", 0x");
    uint64_t flags;
    if (!path || !span_take_number(&arguments, 16, &flags))
        return false;
    struct file_event event = {.action = FILE_OPEN, .flags = translate_flags(flags)};
    if (flags & DARWIN_DIRECTORY || g_str_equal(path, "."))
        event.path.type = FILE_TYPE_DIRECTORY;
    if (flags & DARWIN_DIRECTORY)
        event.action = FILE_LIST;
    /* Under /.vol, files go by their numbers. */
    if (!g_str_has_prefix(path, "/.vol/") && resolve(log, pid, path, &event.path))
        log_add(log, pid, &event);
    return true;
}

static bool apply_rename(struct log *log, int pid, struct span arguments)
{
    g_autofree char *from = take_path(&arguments, "\", "), *to = read_last_path(arguments);
    struct file_event event = {.action = FILE_RENAME};
    if (from && to && resolve(log, pid, from, &event.path) && resolve(log, pid, to, &event.other))
        log_add(log, pid, &event);
    return from && to;
}

static const struct {
    const char *name;
    bool (*apply)(struct log *log, int pid, struct span arguments); /* NULL for the tracer's own */
} probes[] = {
    {"open", apply_open},        {"open_nocancel", apply_open}, {"open_extended", apply_open},
    {"rename", apply_rename},    {"chdir", apply_chdir},        {"execve", apply_exec},
    {"proc_start", apply_start}, {"proc_exit", apply_exit},     {"dtrace_BEGIN", NULL},
    {"ftruncate", NULL},
};

static bool apply(struct log *log, const struct probe *probe)
{
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
        if (span_is(probe->name, probes[i].name))
            return !probes[i].apply || probes[i].apply(log, probe->pid, probe->arguments);
    return false;
}

struct reader {
    struct log *log;
    struct input *input;
    struct damage damage;
    GSequence *held; /* of struct probe, each followed by its text */
    uint64_t next_index;
};

static int compare_probes(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    const struct probe *a = first, *b = second;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static void release(struct reader *reader, int most_held)
{
    while (!g_sequence_is_empty(reader->held)) {
        GSequenceIter *first = g_sequence_get_begin_iter(reader->held);
        const struct probe *probe = g_sequence_get(first);
        if (probe->index > reader->next_index && g_sequence_get_length(reader->held) <= most_held)
            return;
        reader->next_index = MAX(reader->next_index, probe->index + 1);
        if (!apply(reader->log, probe))
            damage_add(&reader->damage, input_name(reader->input), probe->line);
        g_sequence_remove(first);
    }
}

static void read_line(struct reader *reader, struct span text)
{
    size_t length = span_length(text), line = input_line_number(reader->input);
    g_autofree struct probe *probe = g_malloc(sizeof *probe + length);
    const char *copy = memcpy(probe + 1, text.at, length);
    probe->line = line;
    if (parse_probe((struct span){copy, copy + length}, probe)) {
        g_sequence_insert_sorted(reader->held, g_steal_pointer(&probe), compare_probes, NULL);
        release(reader, MOST_HELD);
        return;
    }
    if (scan_starts(text, "dtrace: "))
        log_doubt(reader->log, 0, "dtrace reported errors or dropped events");
    damage_add(&reader->damage, input_name(reader->input), line);
}

struct recording *import_dtrace(struct input *input, const struct import_options *options,
                                GError **error)
{
    OWNED(log) log = log_new(options);
    g_autoptr(GSequence) held = g_sequence_new(g_free);
    struct reader reader = {.log = log, .input = input, .held = held};
    for (struct span text; input_take_line(input, &text);)
        if (text.at < text.end)
            read_line(&reader, text);
    release(&reader, 0);
    log_report_damage(log, &reader.damage);
    log_hint(log, "a DTrace log has only the opens, renames and execs that succeeded");
    return log_finish(log, true, error);
}
