#include "view/process_list.h"

#include "base/text.h"
#include "view/machines.h"
#include "view/rows.h"
#include "view/style.h"

enum {
    MOST_PROCESSES = 4,
    WIDEST_COMMAND = 140,
};

static int compare_totals(const void *left, const void *right)
{
    const struct process_total *a = left, *b = right;
    return (a->total < b->total) - (a->total > b->total);
}

GString *process_list_describe(const struct image *image)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "pid %d  ", image->pid);
    /* A server may have written a title over its arguments. */
    if (image->arguments && image->arguments[0] && !image->arguments[1] &&
        strchr(image->arguments[0], ' ')) {
        text_append_terminal(line, image->arguments[0]);
    } else if (image->arguments && image->arguments[0]) {
        g_autofree char *rest = text_shell_command(image->arguments + 1);
        text_append_shell(line, text_base_name(image->arguments[0]));
        g_string_append_printf(line, "%s%s", *rest ? " " : "", rest);
    } else if (image->name) {
        text_append_terminal(line, image->name);
    }
    return line;
}

static void print_process(struct output *output, const struct process_total *process, int64_t whole,
                          bool with_machine)
{
    g_autoptr(GString) line = process_list_describe(process->image);
    if (with_machine && process->image->machine && *process->image->machine) {
        g_autofree char *machine = text_for_terminal(process->image->machine);
        g_string_prepend(g_string_prepend(line, ": "), machine);
    }
    text_elide_end(line, MIN(style_room(output, STYLE_FIGURES_WIDTH), WIDEST_COMMAND));
    style_figures(output, UNIT_BYTES, process->total, whole);
    style_print(output, STYLE_PLAIN, "%s\n", line->str);
}

GArray *process_list_rank(const struct selection *selection, GError **error)
{
    const GArray *parts = selection->parts;
    const char *metric = g_array_index(selection->metrics, struct metric, 0).name;
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process_total));
    for (size_t i = 0; parts->len > 1 && i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        if (part->image == NO_IMAGE || part->moment)
            continue;
        struct process_total process = {
            .image = &g_array_index(part->recording->images, struct image, part->image)};
        if (!part_add_total(part, metric, &process.total, error))
            return NULL;
        g_array_append_val(processes, process);
    }
    g_array_sort(processes, compare_totals);
    return g_steal_pointer(&processes);
}

gboolean process_list_print(struct output *output, const struct selection *selection, int64_t whole,
                            GError **error)
{
    g_autoptr(GArray) processes = process_list_rank(selection, error);
    if (!processes || processes->len < 2)
        return processes != NULL;
    const char *metric = g_array_index(selection->metrics, struct metric, 0).name;
    size_t count = MIN(processes->len, output_limit(output, MOST_PROCESSES));
    g_autofree char *title = count < processes->len
                                 ? g_strdup_printf("Processes by %s, the largest %zu of %u", metric,
                                                   count, processes->len)
                                 : g_strdup_printf("Processes by %s", metric);
    style_title(output, title);
    bool with_machines = machines_are_several(selection);
    for (size_t i = 0; i < count; i++)
        print_process(output, &g_array_index(processes, struct process_total, i), whole,
                      with_machines);
    return TRUE;
}
