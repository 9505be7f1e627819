#include "view/stats_table.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/metric.h"

enum {
    SHARE_WIDTH = 6, /* 100.0% */
    BYTES_WIDTH = 9, /* 1,000 MiB */
};

#define SHARE(name, drop_order)                                                                    \
    {                                                                                              \
        name, name, CELL_PERMILLE, drop_order, SHARE_WIDTH, NULL                                   \
    }
/* In the order of enum cpu_state. */
#define SHARE_COLUMNS                                                                              \
    SHARE("user", 0), SHARE("system", 0), SHARE("idle", 0), SHARE("iowait", 5), SHARE("steal", 8)
#define SIZE(name, drop_order)                                                                     \
    {                                                                                              \
        name, name, CELL_BYTES, drop_order, BYTES_WIDTH, NULL                                      \
    }
#define MEMORY_COLUMNS                                                                             \
    SIZE("total", 4), SIZE("used", 0), SIZE("available", 1), SIZE("free", 6), SIZE("cached", 3),   \
        SIZE("anonymous", 7), SIZE("shared", 9), SIZE("slab", 10), SIZE("swap", 2)

static const struct table_column cpu_columns[] = {{"cpu", .type = CELL_ID}, SHARE_COLUMNS, {0}};

static const struct table_column machine_columns[] = {
    {"time", "time", .type = CELL_ID},
    {"cpu", "cpu", .type = CELL_TEXT},
    SHARE_COLUMNS,
    MEMORY_COLUMNS,
    {0},
};

static const struct table_column object_columns[] = {
    {"time", .type = CELL_ID},      SHARE_COLUMNS,  {"cpus", .type = CELL_JSON},
    {"meminfo", .type = CELL_JSON}, MEMORY_COLUMNS, {0},
};

static const struct table_column process_stats_columns[] = {
    {"time", "time", .type = CELL_ID},
    {"pid", NULL, .type = CELL_ID},
    {"cpu", "cpu", CELL_PERMILLE, .least_width = SHARE_WIDTH + 1},
    {"threads", "threads", CELL_COUNT, .drop_order = 2},
    {"vm", "vm", CELL_BYTES, 5, BYTES_WIDTH, NULL},
    {"rss", "rss", CELL_BYTES, .least_width = BYTES_WIDTH},
    {"swap", "swap", CELL_BYTES, 4, BYTES_WIDTH, NULL},
    {"minor_faults", "minor faults", CELL_COUNT, .drop_order = 1},
    {"major_faults", "major faults", CELL_COUNT, .drop_order = 3},
    {"page_faults", NULL, .type = CELL_COUNT},
    {0},
};

static struct unit_text clock_text(int64_t time)
{
    struct unit_text text = {""};
    struct tm parts;
    if (localtime_r(&(time_t){time / SECOND}, &parts))
        strftime(text.text, sizeof text.text, "%T", &parts);
    return text;
}

/* Programs get milliseconds, which a JSON reader's doubles hold exactly. */
static struct cell time_cell(int64_t time, const char *text)
{
    return (struct cell){time / MILLISECOND, text};
}

static struct unit_text cpu_name(const struct cpu_times *cpu)
{
    struct unit_text name = {"all"};
    if (cpu->cpu != ALL_CPUS)
        g_snprintf(name.text, sizeof name.text, "%d", cpu->cpu);
    return name;
}

/* Where /proc/stat may not be read, the sum stands there with no tick passed, and so unknown. */
static const struct cpu_times *cpu_at(const struct usage *usage, size_t index)
{
    static const struct cpu_times unreadable = {.cpu = ALL_CPUS};
    return index < usage->cpus->len ? &g_array_index(usage->cpus, struct cpu_times, index)
                                    : &unreadable;
}

static void fill_shares(struct cell *cells, const struct usage *before, const struct cpu_times *cpu)
{
    int64_t shares[CPU_STATE_COUNT];
    cpu_shares_since(before, cpu, shares);
    for (enum cpu_state state = 0; state < CPU_STATE_COUNT; state++)
        cells[state] = (struct cell){.number = shares[state]};
}

static int64_t memory_difference(const struct usage *usage, const char *whole, const char *part)
{
    int64_t taken = usage_memory(usage, part);
    return taken == METRIC_UNKNOWN ? taken : metric_add(usage_memory(usage, whole), -taken);
}

static void fill_memory(struct cell *cells, const struct usage *usage, const char *text)
{
    const int64_t values[] = {
        usage_memory(usage, "MemTotal"),
        memory_difference(usage, "MemTotal", "MemAvailable"),
        usage_memory(usage, "MemAvailable"),
        usage_memory(usage, "MemFree"),
        usage_memory(usage, "Cached"),
        usage_memory(usage, "AnonPages"),
        usage_memory(usage, "Shmem"),
        usage_memory(usage, "Slab"),
        memory_difference(usage, "SwapTotal", "SwapFree"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        cells[i] = (struct cell){values[i], text};
}

struct table *machine_stats_rows(int64_t time, const struct usage *before, const struct usage *now)
{
    struct table *table = table_new(machine_columns);
    struct unit_text clock = clock_text(time);
    for (size_t i = 0; i < MAX(now->cpus->len, 1); i++) {
        struct unit_text name = cpu_name(cpu_at(now, i));
        struct cell row[G_N_ELEMENTS(machine_columns) - 1] = {time_cell(time, i ? "" : clock.text),
                                                              {.text = name.text}};
        fill_shares(row + 2, before, cpu_at(now, i));
        fill_memory(row + 2 + CPU_STATE_COUNT, now, i ? "" : NULL);
        table_add_row(table, row);
    }
    return table;
}

static char *cpus_as_json(const struct usage *before, const struct usage *now)
{
    OWNED(table) table = table_new(cpu_columns);
    for (size_t i = 1; i < now->cpus->len; i++) {
        struct cell row[1 + CPU_STATE_COUNT] = {{.number = cpu_at(now, i)->cpu}};
        fill_shares(row + 1, before, cpu_at(now, i));
        table_add_row(table, row);
    }
    return table_as_json(table);
}

static char *memory_as_json(const struct usage *usage)
{
    GString *json = g_string_new("{");
    for (size_t i = 0; i < usage->memory->len; i++) {
        const struct memory_field *field = &g_array_index(usage->memory, struct memory_field, i);
        text_append_json(g_string_append(json, i ? "," : ""), field->name);
        text_append_integer(g_string_append_c(json, ':'), field->value);
    }
    return g_string_free(g_string_append_c(json, '}'), FALSE);
}

struct table *machine_stats_object(int64_t time, const struct usage *before,
                                   const struct usage *now)
{
    struct table *table = table_new(object_columns);
    g_autofree char *cpus = cpus_as_json(before, now);
    g_autofree char *memory = memory_as_json(now);
    struct cell row[G_N_ELEMENTS(object_columns) - 1] = {
        time_cell(time, NULL), [1 + CPU_STATE_COUNT] = {.text = cpus}, {.text = memory}};
    fill_shares(row + 1, before, cpu_at(now, 0));
    fill_memory(row + 3 + CPU_STATE_COUNT, now, NULL);
    table_add_row(table, row);
    return table;
}

int64_t process_cpu_share(const struct process_summary *before, const struct process_summary *now)
{
    double busy = (double)(now->cpu_time - before->cpu_time);
    return (int64_t)(1000 * busy / (double)MAX(now->age - before->age, 1));
}

struct table *process_stats_row(int64_t time, int pid, const struct process_summary *before,
                                const struct process_summary *now)
{
    struct table *table = table_new(process_stats_columns);
    struct unit_text clock = clock_text(time);
    const struct cell row[G_N_ELEMENTS(process_stats_columns) - 1] = {
        time_cell(time, clock.text),
        {.number = pid},
        {.number = before ? process_cpu_share(before, now) : METRIC_UNKNOWN},
        {.number = now->stat.threads},
        {.number = now->vm},
        {.number = now->rss},
        {.number = now->swap},
        {.number = before ? now->stat.minor_faults - before->stat.minor_faults : METRIC_UNKNOWN},
        {.number = before ? now->stat.major_faults - before->stat.major_faults : METRIC_UNKNOWN},
        {.number = now->stat.minor_faults + now->stat.major_faults},
    };
    table_add_row(table, row);
    return table;
}
