#include "import/strace/strace.h"

#include "import/strace/sequence.h"

enum {
    HEAD_SIZE = 4096,
};

static bool find_own_line(struct span head, struct strace_line *line)
{
    for (struct span text; span_take_line(&head, &text);) {
        scan_trim_end(&text);
        strace_line_parse(text, line);
        struct strace_result result;
        if (line->kind == LINE_EXIT ||
            (line->kind == LINE_CALL && (line->row || line->pid || line->clock) &&
             (strace_take_result(&line->text, &result) ||
              (span_is(line->name, "execve") && scan_starts(line->text, "\"")))))
            return true;
    }
    return false;
}

bool import_strace_recognise(struct span head)
{
    struct strace_line line;
    return find_own_line(head, &line);
}

struct recording *import_strace(struct input *input, const struct import_options *options,
                                GError **error)
{
    CLEARED(sequence) sequence = sequence_make(options, strace_pid_in_name(input_name(input)));
    OWNED(stream) stream = stream_new(input, &sequence.interpreter->flaws, 0);
    for (struct strace_call call; stream_take(stream, &call);)
        sequence_add(&sequence, stream, &call);
    return sequence_finish(&sequence, error);
}

int strace_pid_in_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    guint64 pid;
    return dot && g_ascii_string_to_unsigned(dot + 1, 10, 1, INT32_MAX, &pid, NULL) ? (int)pid : 0;
}

static int compare_paths(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

GPtrArray *strace_list_folder(const char *folder, const char *prefix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (strace_pid_in_name(name) &&
            (!prefix || span_is((struct span){name, strrchr(name, '.')}, prefix)))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

bool strace_is_family(const GPtrArray *paths)
{
    for (size_t i = 0; i < paths->len; i++) {
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            return false;
        OWNED(input) input = input_open(paths->pdata[i], NULL);
        if (!input)
            return false;
        input_begin_text(input);
        struct span head = input_peek(input, HEAD_SIZE);
        struct strace_line line;
        if (find_own_line(head, &line))
            return !line.pid;
    }
    return false;
}
