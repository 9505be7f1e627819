#include "view/waits/goroutine_table.h"

#include <string.h>

#include "base/text.h"
#include "view/waits/stack.h"

enum {
    FUNCTION,
    GOROUTINES,
    LIFE,
    FIRST_TIME,
    FIRST_SHARE = FIRST_TIME + ACTIVITY_COUNT,
    COLUMN_COUNT = FIRST_SHARE + ACTIVITY_COUNT,
};

#define ACTIVITY(activity, name, order)                                                            \
    [FIRST_TIME + (activity)] = {name, NULL, .type = CELL_NANOSECONDS},                            \
                  [FIRST_SHARE + (activity)] = {NULL, name, CELL_PERMILLE, .drop_order = (order)}

static const struct table_column columns[COLUMN_COUNT + 1] = {
    [FUNCTION] = {"function", "goroutines, by entry", CELL_TEXT, 0, 24, text_elide_middle},
    [GOROUTINES] = {"goroutines", "count", .type = CELL_COUNT},
    [LIFE] = {"life", "life", .type = CELL_NANOSECONDS},
    ACTIVITY(ACTIVITY_RUNNING, "running", 0),
    ACTIVITY(ACTIVITY_IO, "io", 2),
    ACTIVITY(ACTIVITY_BLOCK, "block", 1),
    ACTIVITY(ACTIVITY_SLEEP, "sleep", 5),
    ACTIVITY(ACTIVITY_SYSCALL, "syscall", 4),
    ACTIVITY(ACTIVITY_SCHED, "sched", 3),
    ACTIVITY(ACTIVITY_START, "start", 7),
    ACTIVITY(ACTIVITY_GC, "gc", 6),
    ACTIVITY(ACTIVITY_PARTIAL, "partial", 8),
};

struct named_group {
    const char *function;
    struct goroutine_group sum;
};

static void add_groups(GHashTable *groups, const struct recording *recording, bool with_runtime)
{
    for (size_t i = 0; i < recording->goroutine_groups->len; i++) {
        const struct goroutine_group *group =
            &g_array_index(recording->goroutine_groups, struct goroutine_group, i);
        const char *name =
            group->function ? frames_string(&recording->frames, group->function) : "[unknown]";
        if (!with_runtime && go_entry_is_runtime(name))
            continue;
        struct named_group *named = g_hash_table_lookup(groups, name);
        if (!named) {
            named = g_new0(struct named_group, 1);
            named->function = name;
            g_hash_table_insert(groups, (void *)name, named);
        }
        named->sum.count = metric_add(named->sum.count, group->count);
        for (size_t j = 0; j < ACTIVITY_COUNT; j++)
            named->sum.times[j] = metric_add(named->sum.times[j], group->times[j]);
    }
}

static int compare_groups(const void *first, const void *second)
{
    const struct named_group *a = first, *b = second;
    int64_t a_time = a->sum.times[ACTIVITY_RUNNING], b_time = b->sum.times[ACTIVITY_RUNNING];
    return (a_time < b_time) - (a_time > b_time) ?: strcmp(a->function, b->function);
}

/* A share that rounds to nothing passes for unknown, so that a column of them is dropped first. */
static struct cell share_cell(int64_t time, int64_t life, char *text, size_t size)
{
    double percent = life > 0 && time <= life ? 100 * (double)time / (double)life : 0;
    if (percent < 0.5)
        return (struct cell){METRIC_UNKNOWN, "-"};
    g_snprintf(text, size, "%.0f%%", percent);
    return (struct cell){(int64_t)(10 * percent), text};
}

static void add_row(struct table *table, const struct named_group *group)
{
    char shares[ACTIVITY_COUNT][8];
    struct cell row[COLUMN_COUNT] = {
        [FUNCTION] = {.text = group->function}, [GOROUTINES] = {.number = group->sum.count}};
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        row[FIRST_TIME + i].number = group->sum.times[i];
        row[LIFE].number = metric_add(row[LIFE].number, group->sum.times[i]);
    }
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        row[FIRST_SHARE + i] =
            share_cell(group->sum.times[i], row[LIFE].number, shares[i], sizeof shares[i]);
    table_add_row(table, row);
}

struct table *goroutine_table_new(const GPtrArray *recordings, bool with_runtime)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t i = 0; i < recordings->len; i++)
        add_groups(groups, recordings->pdata[i], with_runtime);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(groups), compare_groups);
    struct table *table = table_new(columns);
    for (const GList *group = sorted; group; group = group->next)
        add_row(table, group->data);
    return table;
}
