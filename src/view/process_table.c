#include "view/process_table.h"

#include "base/text.h"
#include "machine/survey.h"
#include "profile/metric.h"

const struct table_column process_columns[] = {
    {"pid", "pid", .type = CELL_ID},
    {"parent_pid", NULL, .type = CELL_ID},
    {"user", "user", CELL_TEXT, 3, 8, text_elide_end},
    {"uid", NULL, .type = CELL_ID},
    {"state", NULL, .type = CELL_TEXT},
    {"cpu", "cpu", CELL_PERMILLE, .drop_order = 4},
    {"cpu_time", NULL, .type = CELL_NANOSECONDS},
    {"threads", "threads", CELL_COUNT, .drop_order = 6},
    {"vm", NULL, .type = CELL_BYTES},
    {"rss", "rss", .type = CELL_BYTES},
    {"pss", "pss", CELL_BYTES, .drop_order = 1},
    {"uss", "uss", CELL_BYTES, .drop_order = 2},
    {"swap", "swap", CELL_BYTES, .drop_order = 5},
    {"name", "name", CELL_TEXT, 7, 15, text_elide_end},
    {"command", NULL, .type = CELL_TEXT},
    {NULL, "command", CELL_TEXT, 0, 22, text_elide_end},
    {0},
};

/* There is often room for a few words only, so the program's folder is left out. */
static char *command_for_people(const struct process_summary *process)
{
    const char *command = process->command;
    if (!*command)
        return g_strdup_printf("[%s]%s", process->stat.name,
                               process_has_exited(&process->stat) ? " (zombie)" : "");
    const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;
    return g_strdup(slash ? slash + 1 : command);
}

static int64_t lifetime_cpu_share(const struct process_summary *process)
{
    return process->age > 0 ? (int64_t)(1000 * (double)process->cpu_time / (double)process->age)
                            : METRIC_UNKNOWN;
}

static void add_process(struct table *table, const struct process_summary *process)
{
    const struct process_stat *stat = &process->stat;
    g_autofree char *shown = command_for_people(process);
    char state[] = {stat->state, '\0'};
    const struct cell row[G_N_ELEMENTS(process_columns) - 1] = {
        {.number = process->pid},
        {.number = stat->parent_pid},
        {.text = process->user},
        {.number = process->user_id},
        {.text = state},
        {.number = lifetime_cpu_share(process)},
        {.number = process->cpu_time},
        {.number = stat->threads},
        {.number = process->vm},
        {.number = process->rss},
        {.number = process->pss},
        {.number = process->uss},
        {.number = process->swap},
        {.text = stat->name},
        {.text = process->command},
        {.text = shown},
    };
    table_add_row(table, row);
}

struct table *process_table_new(const GArray *summaries)
{
    struct table *table = table_new(process_columns);
    for (size_t i = 0; i < summaries->len; i++)
        add_process(table, &g_array_index(summaries, struct process_summary, i));
    return table;
}
