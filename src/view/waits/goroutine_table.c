#include "view/waits/goroutine_table.h"

#include <string.h>

#include "base/text.h"
#include "view/waits/life_table.h"
#include "view/waits/stack.h"

enum {
    FUNCTION,
    GOROUTINES,
    LIFE,
    COLUMN_COUNT = LIFE + 1 + 2 * ACTIVITY_COUNT,
};

static const struct table_column columns[COLUMN_COUNT + 1] = {
    [FUNCTION] = {"function", "goroutines, by entry", CELL_TEXT, 0, 24, text_elide_middle},
    [GOROUTINES] = {"goroutines", "count", .type = CELL_COUNT},
    [LIFE] = LIFE_COLUMN,
    ACTIVITY_COLUMNS("running", 0),
    ACTIVITY_COLUMNS("io", 2),
    ACTIVITY_COLUMNS("block", 1),
    ACTIVITY_COLUMNS("sleep", 5),
    ACTIVITY_COLUMNS("syscall", 4),
    ACTIVITY_COLUMNS("sched", 3),
    ACTIVITY_COLUMNS("start", 7),
    ACTIVITY_COLUMNS("gc", 6),
    ACTIVITY_COLUMNS("partial", 8),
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

static void add_row(struct table *table, const struct named_group *group)
{
    struct cell row[COLUMN_COUNT] = {
        [FUNCTION] = {.text = group->function}, [GOROUTINES] = {.number = group->sum.count}};
    life_table_add_row(table, row, LIFE, group->sum.times);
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

int64_t goroutines_count(const GPtrArray *recordings, int64_t *duration)
{
    int64_t count = *duration = 0;
    for (size_t i = 0; i < recordings->len; i++) {
        const struct recording *recording = recordings->pdata[i];
        const GArray *groups = recording->goroutine_groups;
        *duration = metric_add(*duration, recording->duration);
        for (size_t j = 0; j < groups->len; j++)
            count = metric_add(count, g_array_index(groups, struct goroutine_group, j).count);
    }
    return count;
}
