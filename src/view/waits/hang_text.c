#include "view/waits/hang_text.h"

#include "base/text.h"
#include "profile/roles.h"
#include "view/style.h"
#include "view/waits/site_text.h"

enum {
    MOST_DEADLOCKS = 3,
    MOST_STACKS = 4,
    MOST_FRAMES = 4,
    MOST_NAMES = 3,
    INDENT = 4,
};

static void append_thread(GString *text, const struct thread_life *life)
{
    g_string_append_printf(text, "%s (%d)", life->name ?: "?", life->tid);
}

static void append_holder(GString *text, const struct thread_row *row, bool is_alone)
{
    if (!row->life->holder_tid)
        return;
    g_string_append(text, ", held by ");
    if (row->holder == row && is_alone)
        g_string_append(text, "itself");
    else if (row->holder)
        append_thread(text, row->holder->life);
    else
        g_string_append_printf(text, "thread %d", row->life->holder_tid);
    if (row->holder_is_gone)
        g_string_append(text, row->holder ? ", which has exited"
                                          : ", which has exited or was not recorded");
}

static void print_frame(struct output *output, const char *lead, const struct view_frame *frame)
{
    style_print(output, STYLE_FAINT, "%*s%s", INDENT, "", lead);
    style_frame(output, frame, style_room(output, INDENT + text_width(lead)));
    g_string_append_c(output->text, '\n');
}

void deadlock_describe_link(const struct thread_row *row, GString *thread, GString *want)
{
    append_thread(thread, row->life);
    g_string_append(want, "wants ");
    wait_append_label(want, row->stack->verdict.cause);
    append_holder(want, row, true);
}

static void print_link(struct output *output, const struct thread_row *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new("  ");
    deadlock_describe_link(row, name, text);
    g_autofree char *thread = text_for_terminal(name->str);
    style_paragraph(output, STYLE_PLAIN, thread, text->str);
    print_frame(output, "in ", row->stack->verdict.site);
}

char *deadlock_describe(const struct deadlock *deadlock)
{
    if (!deadlock->is_cycle)
        return g_strdup("the holder of a mutex is gone");
    return deadlock->threads->len == 1
               ? g_strdup("a thread waits for itself")
               : g_strdup_printf("a cycle of %u threads", deadlock->threads->len);
}

static void print_deadlock(struct output *output, const struct deadlock *deadlock)
{
    g_autofree char *description = deadlock_describe(deadlock);
    style_paragraph(output, STYLE_WARNING, "Deadlock", description);
    for (size_t i = 0; i < deadlock->threads->len; i++)
        print_link(output, deadlock->threads->pdata[i]);
    g_string_append_c(output->text, '\n');
}

static void print_deadlocks(struct output *output, const GPtrArray *deadlocks, size_t most)
{
    for (size_t i = 0; i < MIN(deadlocks->len, most); i++)
        print_deadlock(output, deadlocks->pdata[i]);
    if (deadlocks->len > most)
        style_print(output, STYLE_FAINT, "%zu more deadlocked\n\n", deadlocks->len - most);
}

void deadlocks_print(const GPtrArray *deadlocks, struct output *output)
{
    print_deadlocks(output, deadlocks, output_limit(output, MOST_DEADLOCKS));
}

static void append_threads(GString *text, const GPtrArray *rows, size_t most)
{
    for (size_t i = 0; i < MIN(rows->len, most); i++) {
        g_string_append(text, i ? ", " : "");
        append_thread(text, ((const struct thread_row *)rows->pdata[i])->life);
    }
    if (rows->len > most)
        g_string_append_printf(text, " and %zu more", rows->len - most);
}

static bool has_one_holder(const GPtrArray *rows)
{
    const struct thread_row *const *row = (const void *)rows->pdata;
    for (size_t i = 1; i < rows->len; i++)
        if (row[i]->life->holder_tid != row[0]->life->holder_tid)
            return false;
    return true;
}

const char *open_stack_describe(const struct open_stack *stack, size_t most_names, GString *text)
{
    static const char *const states[WAIT_PURPOSE_COUNT] = {
        [WAIT_HELD_UP] = "Blocked", [WAIT_IDLE] = "Idle", [WAIT_PARENT] = "Waiting"};
    const struct thread_row *first = stack->threads->pdata[0];
    append_threads(text, stack->threads, most_names);
    g_string_append_printf(text, ", for %s%s", stack->threads->len > 1 ? "up to " : "",
                           wait_time_text(first->life->waited).text);
    if (*stack->verdict.cause) {
        g_string_append(text, ": ");
        wait_append_subject(text, &stack->verdict);
    }
    if (has_one_holder(stack->threads))
        append_holder(text, first, stack->threads->len == 1);
    return states[stack->verdict.purpose];
}

static void print_heading(struct output *output, const struct open_stack *stack, size_t most_names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *state = open_stack_describe(stack, most_names, text);
    style_paragraph(output, STYLE_STRONG, state, text->str);
}

static void print_callers(struct output *output, const struct open_stack *stack)
{
    const struct view_frame *site = stack->verdict.site;
    const struct view_frame *end = (struct view_frame *)stack->frames->data + stack->frames->len;
    size_t shown = 0;
    for (const struct view_frame *frame = site; frame < end; frame++) {
        if (frame != site && is_system_code(frame->name, frame->module, frame->file))
            continue;
        if (shown++ == MOST_FRAMES) {
            style_print(output, STYLE_FAINT, "%*s…\n", INDENT, "");
            return;
        }
        print_frame(output, "", frame);
    }
}

void open_stacks_print_some(const struct thread_list *list, struct output *output)
{
    size_t count = MIN(list->stacks->len, output_limit(output, MOST_STACKS));
    for (size_t i = 0; i < count; i++) {
        print_heading(output, list->stacks->pdata[i], MOST_NAMES);
        print_callers(output, list->stacks->pdata[i]);
    }
    if (count < list->stacks->len)
        style_print(output, STYLE_FAINT, "[%zu more]\n", list->stacks->len - count);
}

void open_stacks_print_all(const struct thread_list *list, struct output *output)
{
    g_autoptr(GPtrArray) deadlocks = deadlocks_find(list);
    print_deadlocks(output, deadlocks, SIZE_MAX);
    size_t count = MIN(list->stacks->len, output_limit(output, SIZE_MAX));
    for (size_t i = 0; i < count && output_drain(output); i++) {
        const struct open_stack *stack = list->stacks->pdata[i];
        print_heading(output, stack, SIZE_MAX);
        for (size_t j = 0; j < stack->frames->len; j++)
            print_frame(output, "", &g_array_index(stack->frames, struct view_frame, j));
        g_string_append_c(output->text, '\n');
    }
    if (count < list->stacks->len)
        style_print(output, STYLE_FAINT, "[%zu more]\n", list->stacks->len - count);
    size_t others = 0;
    for (size_t i = 0; i < list->rows->len; i++)
        others += !((const struct thread_row *)list->rows->pdata[i])->stack;
    if (others)
        style_print(output, STYLE_PLAIN, "%zu of %u rows of --threads ended in no wait.\n", others,
                    list->rows->len);
}
