#include "view/trends.h"

#include "base/clock.h"
#include "base/text.h"
#include "machine/android.h"
#include "profile/metric.h"
#include "view/stats_table.h"

#define WINDOW (60 * SECOND)
#define MOST_MARKS 61
#define FEWEST_LATE_MARKS 7
#define LEAST_GROWTH (256 << 10)
/* Where distributions start to number people, and the user that owns nothing. */
#define FIRST_PERSON 1000
#define NOBODY 65534

struct mark {
    int64_t age, rss;
};

struct trend {
    struct process_summary last; /* without its strings */
    int64_t cpu_share;
    GArray *marks; /* the oldest first */
};

struct trends {
    GHashTable *by_pid;
};

static const struct table_column trend_columns[] = {
    {"start_ticks", .type = CELL_ID},      {"recent_cpu", .type = CELL_PERMILLE},
    {"growth", .type = CELL_BYTES},        {"growth_time", .type = CELL_NANOSECONDS},
    {"growing", .type = CELL_BOOLEAN},     {"recent_rss", .type = CELL_JSON},
    {"application", .type = CELL_BOOLEAN}, {0},
};

static void trend_free(void *item)
{
    g_array_unref(((struct trend *)item)->marks);
    g_free(item);
}

struct trends *trends_new(void)
{
    struct trends *trends = g_new(struct trends, 1);
    trends->by_pid = g_hash_table_new_full(NULL, NULL, NULL, trend_free);
    return trends;
}

void trends_free(struct trends *trends)
{
    g_hash_table_unref(trends->by_pid);
    g_free(trends);
}

static struct trend *go_on(GHashTable *earlier, const struct process_summary *process,
                           int64_t window)
{
    struct trend *trend = g_hash_table_lookup(earlier, GINT_TO_POINTER(process->pid));
    if (trend && trend->last.stat.start_ticks == process->stat.start_ticks) {
        g_hash_table_steal(earlier, GINT_TO_POINTER(process->pid));
        trend->cpu_share = process_cpu_share(&trend->last, process);
    } else {
        trend = g_new(struct trend, 1);
        trend->cpu_share = METRIC_UNKNOWN;
        trend->marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
    }
    trend->last = *process;
    trend->last.user = trend->last.command = NULL;
    if (process->rss != METRIC_UNKNOWN)
        g_array_append_val(trend->marks, ((struct mark){process->age, process->rss}));
    while (trend->marks->len > MOST_MARKS ||
           (trend->marks->len &&
            process->age - g_array_index(trend->marks, struct mark, 0).age > window))
        g_array_remove_index(trend->marks, 0);
    return trend;
}

void trends_add(struct trends *trends, const GArray *summaries, int64_t interval)
{
    g_autoptr(GHashTable) earlier = trends->by_pid;
    trends->by_pid = g_hash_table_new_full(NULL, NULL, NULL, trend_free);
    for (size_t i = 0; i < summaries->len; i++) {
        const struct process_summary *process =
            &g_array_index(summaries, struct process_summary, i);
        g_hash_table_insert(trends->by_pid, GINT_TO_POINTER(process->pid),
                            go_on(earlier, process, MAX(WINDOW, 4 * interval)));
    }
}

/* One step, as at a program's start, is no growth: both halves of the time must have a part. */
static bool has_risen(const struct mark *marks, size_t count)
{
    int64_t first = marks[0].rss, middle = marks[count / 2].rss, last = marks[count - 1].rss;
    return last - first >= LEAST_GROWTH && MIN(middle - first, last - middle) >= LEAST_GROWTH / 4;
}

/* Growth that began lately shows in the later marks alone. */
static bool is_growing(const struct mark *marks, size_t count)
{
    if (count < 3 || marks[count - 1].rss - marks[0].rss < LEAST_GROWTH)
        return false;
    for (size_t last = count; last == count || last >= FEWEST_LATE_MARKS; last /= 2)
        if (has_risen(marks + count - last, last))
            return true;
    return false;
}

static bool is_application(const struct machine *machine, const struct process_summary *process)
{
    if (machine_facts(machine)->is_android)
        return process_is_listed(machine, process);
    return process->vm && !machine_is_own_process(machine, process->pid) &&
           (process->user_id == (uint32_t)machine_facts(machine)->user ||
            (process->user_id >= FIRST_PERSON && process->user_id != NOBODY));
}

static char *marks_as_json(const struct mark *marks, size_t count)
{
    GString *json = g_string_new("[");
    for (size_t i = 0; i < count; i++)
        text_append_integer(g_string_append(json, i ? "," : ""), marks[i].rss);
    return g_string_free(g_string_append_c(json, ']'), FALSE);
}

struct table *trends_table_new(const struct trends *trends, const struct machine *machine,
                               const GArray *summaries)
{
    struct table *table = table_new(trend_columns);
    for (size_t i = 0; i < summaries->len; i++) {
        const struct process_summary *process =
            &g_array_index(summaries, struct process_summary, i);
        const struct trend *trend =
            g_hash_table_lookup(trends->by_pid, GINT_TO_POINTER(process->pid));
        const struct mark *marks = (const struct mark *)trend->marks->data;
        size_t count = trend->marks->len;
        /* The server grows by looking, and is not what the user looks for. */
        bool grows = !machine_is_own_process(machine, process->pid) && is_growing(marks, count);
        g_autofree char *recent = grows ? marks_as_json(marks, count) : NULL;
        const struct cell row[G_N_ELEMENTS(trend_columns) - 1] = {
            {.number = (int64_t)process->stat.start_ticks},
            {.number = trend->cpu_share},
            {.number = count > 1 ? marks[count - 1].rss - marks[0].rss : METRIC_UNKNOWN},
            {.number = count > 1 ? marks[count - 1].age - marks[0].age : 0},
            {.number = grows},
            {.text = recent},
            {.number = is_application(machine, process)},
        };
        table_add_row(table, row);
    }
    return table;
}
