/* How threads and goroutines spent their lives. */
#include "view/answers/stack_frame.h"
#include "view/answers/writers.h"
#include "view/waits/goroutine_table.h"
#include "view/waits/site_text.h"
#include "view/waits/thread_table.h"

gboolean threads_answer(const struct question *question, struct output *output, GError **error)
{
    OWNED(thread_list)
    threads = thread_list_new(subject_recordings(question->subject),
                              parameters_get(question->parameters, "process"), error);
    if (!threads)
        return FALSE;
    static const struct table_column columns[] = {
        {"wait", .type = CELL_TEXT}, {"frames", .type = CELL_JSON}, {0}};
    OWNED(table) table = thread_table_new(threads, SIZE_MAX);
    OWNED(table) waits = table_new(columns);
    for (size_t i = 0; i < threads->rows->len; i++) {
        const struct open_stack *stack =
            ((const struct thread_row *)threads->rows->pdata[i])->stack;
        g_autoptr(GString) wait = g_string_new(NULL);
        g_autoptr(GString) frames = g_string_new("[");
        if (stack)
            wait_append_subject(wait, &stack->verdict);
        for (size_t j = 0; stack && j < stack->frames->len; j++)
            stack_frame_append(g_string_append(frames, j ? "," : ""),
                               &g_array_index(stack->frames, struct view_frame, j));
        table_add_row(waits, (struct cell[]){{.text = stack ? wait->str : NULL},
                                             {.text = g_string_append_c(frames, ']')->str}});
    }
    table_append_answer(output->text, table, waits);
    return TRUE;
}

gboolean goroutines_answer(const struct question *question, struct output *output,
                           GError **error G_GNUC_UNUSED)
{
    OWNED(table) table = goroutine_table_new(subject_recordings(question->subject), true);
    table_append_answer(output->text, table, NULL);
    return TRUE;
}
