/* The answer `source`: a function's cost by line, with the text of its file if that may be read. */
#include <string.h>

#include "view/answers/frames.h"
#include "view/answers/source_file.h"
#include "view/answers/tally.h"
#include "view/answers/writers.h"
#include "view/json.h"

enum {
    CONTEXT_LINES = 4
};

struct line {
    const char *file;
    uint32_t number;
    struct tally cost;
    bool is_fetched;
};

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return strcmp(a->file, b->file) ?: (a->number > b->number) - (a->number < b->number);
}

static GArray *list_lines(const struct held_view *held, const bool *marked)
{
    const struct tally *tallies = tallies_of(held)->frames;
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    for (uint32_t i = 1; i < held->view->frame_count; i++) {
        const struct view_frame *frame = &held->view->frames[i];
        struct line line = {frame->file, frame->line, tallies[i], frame->is_fetched};
        if (marked[i] && *line.file && line.number && (line.cost.total || line.cost.self))
            g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

static void append_line(GString *text, uint32_t number, struct tally cost, const char *source)
{
    json_append_value(text, text->str[text->len - 1] == '[' ? "{\"line\":" : ",{\"line\":", number);
    json_append_value(text, ",\"self\":", cost.self);
    json_append_value(text, ",\"total\":", cost.total);
    json_append_string(text, ",\"text\":", source);
    g_string_append_c(text, '}');
}

/* The lines with a cost, and where there is text, a few around each. */
static void append_lines(GString *text, const struct line *lines, size_t count, char **source)
{
    uint64_t length = source ? g_strv_length(source) : 0, next = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = lines[i].number, end = number + CONTEXT_LINES + 1;
        if (i + 1 < count)
            end = MIN(end, lines[i + 1].number);
        for (next = MAX(next + CONTEXT_LINES, number) - CONTEXT_LINES; next < end; next++)
            if (next == number || next <= length)
                append_line(text, (uint32_t)next,
                            next == number ? lines[i].cost : (struct tally){0},
                            next <= length ? source[next - 1] : NULL);
    }
}

static void append_file(GString *text, const struct question *question, const struct view *view,
                        const struct line *lines, size_t count)
{
    struct source_file file = {.why_not = "the recording was not made or opened here"};
    if (lines->is_fetched)
        file.why_not = "another machine named it; put this build in a folder of symbols.paths";
    else if (question->may_read_sources)
        file = source_file_read(lines->file);
    json_append_string(text, "{\"file\":", lines->file);
    json_append_string(text, ",\"why_no_text\":", file.why_not);
    json_append_flag(text, ",\"is_newer\":",
                     view->start_time && file.modified > view->start_time + view->duration);
    g_string_append(text, ",\"lines\":[");
    append_lines(text, lines, count, file.lines);
    g_string_append(text, "]}");
    g_strfreev(file.lines);
}

gboolean source_answer(const struct question *question, struct output *output, GError **error)
{
    OWNED(held_view) held = question_view(question, (struct view_needs){.by_line = true}, error);
    g_autofree bool *marked = held ? frames_mark_named(question, held->view, error) : NULL;
    if (!marked)
        return FALSE;
    g_autoptr(GArray) list = list_lines(held, marked);
    const struct line *lines = (const struct line *)list->data;
    json_open_view(output->text, held->view);
    g_string_append(output->text, ",\"files\":[");
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && g_str_equal(lines[end].file, lines[first].file))
            end++;
        append_file(g_string_append(output->text, first ? "," : ""), question, held->view,
                    lines + first, end - first);
    }
    g_string_append(output->text, "]}");
    return TRUE;
}
