/* The overview of `pages`: its largest rows, with several metrics side by side. */
#include <string.h>

#include "base/text.h"
#include "view/overview.h"
#include "view/pages_summary.h"
#include "view/style.h"

enum {
    DEFAULT_ROWS = 30,
    CELL_WIDTH = 10,
    INDENT = 2,
    LEAST_NAME_WIDTH = 28,
};

static void print_line(const struct pages_summary *summary, const struct pages_line *line,
                       struct output *output)
{
    for (size_t i = 0; i < summary->column_count; i++) {
        bool faint = line->is_rest || !view_magnitude(line->values[i]);
        enum style figures =
            summary->columns[i] == summary->view->metrics ? STYLE_ACCENT : STYLE_PLAIN;
        style_print(output, faint ? STYLE_FAINT : figures, "%*s", CELL_WIDTH,
                    style_amount(UNIT_BYTES, line->values[i], false).text);
    }
    size_t indent = INDENT * MAX(line->depth, 1);
    g_autofree char *fitted =
        style_name(line->name, style_room(output, summary->column_count * CELL_WIDTH + indent));
    style_print(output,
                line->is_rest ? STYLE_FAINT
                : line->depth ? STYLE_PLAIN
                              : STYLE_STRONG,
                "%*s%s", (int)indent, "", fitted);
    g_string_append_c(output->text, '\n');
}

static void print_table(const struct pages_summary *summary, struct output *output)
{
    for (size_t i = 0; i < summary->column_count; i++)
        style_print(output, STYLE_STRONG, "%*s", CELL_WIDTH, summary->columns[i]->name);
    g_string_append_c(output->text, '\n');
    for (size_t i = 0; i < summary->lines->len && output_drain(output); i++)
        print_line(summary, &g_array_index(summary->lines, struct pages_line, i), output);
}

static bool has_kind(const struct view *view, enum frame_kind kind)
{
    for (uint32_t frame = 1; frame < view->frame_count; frame++)
        if (view->frames[frame].kind == kind)
            return true;
    return false;
}

/* The pid of the largest process at the top of the tree, or NULL. */
static char *largest_process(const struct view *view)
{
    OWNED(view_walk) walk = view_walk_new(view, VIEW_LARGEST_FIRST);
    const struct view_frame *frame = view_frame_of(view, walk->first_child[0]);
    const char *pid = frame->kind == FRAME_PROCESS ? strrchr(frame->name, ' ') : NULL;
    return pid ? g_strndup(pid + 1, strspn(pid + 1, G_CSET_DIGITS)) : NULL;
}

/* Without a file to report on, the way on is to look again, one level deeper. */
static void print_next_command(const struct view *view, char *const *command, struct output *output)
{
    g_autofree char *pid = largest_process(view);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t operands = g_strcmp0(command[2], "--host") == 0 ? 4 : 2;
    for (size_t i = 0; command[i] && !g_str_equal(command[i], "--by") && !(pid && i == operands);
         i++) {
        text_append_shell(text, command[i]);
        g_string_append_c(text, ' ');
    }
    if (pid)
        g_string_append_printf(text, "%s ", pid);
    g_string_append(text, has_kind(view, FRAME_SECTION) || has_kind(view, FRAME_SYMBOL)
                              ? "--by file,section,symbol"
                              : "--by file,section");
    if (has_kind(view, FRAME_SYMBOL))
        g_string_append(text, " --metric written --format tree");
    style_print(output, STYLE_STRONG, "next:");
    style_print(output, STYLE_PLAIN, " %s\n", text->str);
}

gboolean pages_overview_write(const struct query *query, struct output *output, GError **error)
{
    size_t room = MAX(style_room(output, 0), INDENT + LEAST_NAME_WIDTH + 2 * CELL_WIDTH);
    OWNED(pages_summary)
    summary = pages_summary_new(query, (room - INDENT - LEAST_NAME_WIDTH) / CELL_WIDTH,
                                output_limit(output, DEFAULT_ROWS), error);
    if (!summary)
        return FALSE;
    const struct view *view = summary->view;
    const struct recording *first = query->shown.recordings->pdata[0];
    g_string_append_c(output->text, '\n');
    print_table(summary, output);
    if (!overview_write_buckets(query, output, error))
        return FALSE;
    g_string_append_c(output->text, '\n');
    style_paragraph(output, STYLE_FAINT, "key", PAGES_KEY);
    if (summary->reclaimable)
        style_paragraph(output, STYLE_STRONG, "exclusive", summary->reclaimable);
    style_notes(output, view->notes, true);
    if (!first->source && first->command)
        print_next_command(view, first->command, output);
    return TRUE;
}
