#include "view/waits/thread_table.h"

#include "base/text.h"
#include "view/waits/life_table.h"

enum {
    PROCESS,
    PID,
    TID,
    NAME,
    THREADS,
    LIFE,
    WAITED = LIFE + 1 + 2 * 6,
    STACK,
    HOLDER,
    COLUMN_COUNT,
};

static const struct table_column columns[COLUMN_COUNT + 1] = {
    [PROCESS] = {"process", "process", CELL_TEXT, 0, 8, text_elide_middle},
    [PID] = {"pid", "pid", CELL_ID, .drop_order = 6},
    [TID] = {"tid", "tid", .type = CELL_ID},
    [NAME] = {"name", "thread", CELL_TEXT, 0, 10, text_elide_middle},
    [THREADS] = {"threads", NULL, .type = CELL_COUNT},
    [LIFE] = LIFE_COLUMN,
    ACTIVITY_COLUMNS("running", 0),
    ACTIVITY_COLUMNS("io", 2),
    ACTIVITY_COLUMNS("block", 1),
    ACTIVITY_COLUMNS("sleep", 4),
    ACTIVITY_COLUMNS("sched", 3),
    ACTIVITY_COLUMNS("partial", 5),
    [WAITED] = {"waited", NULL, .type = CELL_NANOSECONDS},
    [STACK] = {"stack", NULL, .type = CELL_JSON},
    [HOLDER] = {"holder", NULL, .type = CELL_ID},
};

/* Outermost first, as in every other format for programs. */
static char *stack_as_json(const struct open_stack *stack)
{
    GString *json = g_string_new("[");
    for (size_t i = stack->frames->len; i-- > 0;) {
        text_append_json(json, g_array_index(stack->frames, struct view_frame, i).name);
        g_string_append_c(json, i ? ',' : ']');
    }
    return g_string_free(json, FALSE);
}

static void add_row(struct table *table, const struct thread_row *thread)
{
    const struct thread_life *life = thread->life;
    g_autofree char *stack = thread->stack ? stack_as_json(thread->stack) : NULL;
    g_autofree char *several =
        life->tid ? NULL : g_strdup_printf("×%" G_GINT64_FORMAT, life->count);
    struct cell row[COLUMN_COUNT] = {
        [PROCESS] = {.text = thread->image->name},
        [PID] = {.number = thread->image->pid ?: METRIC_UNKNOWN},
        [TID] = {life->tid ?: METRIC_UNKNOWN, several},
        [NAME] = {.text = life->name},
        [THREADS] = {.number = life->count},
        [WAITED] = {.number = life->waited},
        [STACK] = {.text = stack},
        [HOLDER] = {.number = life->holder_tid ?: METRIC_UNKNOWN},
    };
    life_table_add_row(table, row, LIFE, life->times);
}

struct table *thread_table_new(const struct thread_list *list, size_t most)
{
    struct table *table = table_new(columns);
    for (size_t i = 0; i < MIN(list->rows->len, most); i++)
        add_row(table, list->rows->pdata[i]);
    return table;
}
