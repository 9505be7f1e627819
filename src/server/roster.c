#include "server/roster.h"

#include "base/clock.h"
#include "profile/metric.h"
#include "view/process_table.h"
#include "view/trends.h"

/* The kernel's PID_MAX_LIMIT. */
#define PID_LIMIT (1 << 22)
/* Surveys take one part in so many of a core. */
#define CHEAPNESS 200
/* So many follow each other quickly after a pause, since it takes them to tell what grows. */
#define EAGER_SURVEYS 3
#define PAUSE (10 * SECOND)

struct pace {
    int64_t last, interval;
    int64_t cost;   /* the time that the last survey took */
    unsigned count; /* since the last pause */
};

struct roster {
    struct machine *machine;
    /* For each pid, 1 + its start, or 0. Only the pages of pids in use are ever touched. */
    uint64_t *starts;
    int64_t interval; /* a copy, which can be read during a survey */
    GMutex lock;      /* of the rest */
    struct pace counting, walking;
    GArray *summaries;
    GArray *walked; /* those of the last survey with pages; or NULL */
    struct trends *trends;
    char *answers[2]; /* without and with pages; NULL until it is asked for */
};

struct roster *roster_new(struct machine *machine)
{
    struct roster *roster = g_new0(struct roster, 1);
    roster->machine = machine;
    roster->starts = g_new0(uint64_t, PID_LIMIT);
    roster->interval = SECOND;
    roster->trends = trends_new();
    return roster;
}

static void drop_answers(struct roster *roster)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roster->answers); i++)
        g_clear_pointer(&roster->answers[i], g_free);
}

void roster_free(struct roster *roster)
{
    g_free(roster->starts);
    g_clear_pointer(&roster->summaries, g_array_unref);
    g_clear_pointer(&roster->walked, g_array_unref);
    trends_free(roster->trends);
    drop_answers(roster);
    g_free(roster);
}

int64_t roster_recall(struct roster *roster, int pid)
{
    uint64_t known =
        (unsigned)pid < PID_LIMIT ? __atomic_load_n(&roster->starts[pid], __ATOMIC_RELAXED) : 0;
    return known ? (int64_t)known - 1 : METRIC_UNKNOWN;
}

void roster_remember(struct roster *roster, int pid, uint64_t start_ticks)
{
    if ((unsigned)pid < PID_LIMIT)
        __atomic_store_n(&roster->starts[pid], start_ticks + 1, __ATOMIC_RELAXED);
}

int64_t roster_interval(struct roster *roster)
{
    return __atomic_load_n(&roster->interval, __ATOMIC_RELAXED);
}

static bool is_due(const struct pace *pace)
{
    return clock_now() >= pace->last + pace->interval;
}

/* The clock counts other requests and jobs too, so the lesser of two costs is taken. */
static void set_pace(struct pace *pace, int64_t cost, unsigned eager_count)
{
    int64_t now = clock_now();
    int64_t fair = MIN(cost, pace->cost ?: cost) * CHEAPNESS;
    pace->count = now - pace->last > MAX(pace->interval, fair) + PAUSE ? 1 : pace->count + 1;
    pace->interval =
        pace->count < eager_count ? SECOND : MAX(1, (fair + SECOND / 2) / SECOND) * SECOND;
    pace->last = now;
    pace->cost = cost;
}

static void survey(struct machine *machine, GArray **summaries, enum survey_depth depth)
{
    g_clear_pointer(summaries, g_array_unref);
    *summaries = processes_survey(machine, NULL, depth);
}

/* Both surveys are by rising pid, as /proc lists them. */
static void take_pages_from(GArray *summaries, const GArray *walked)
{
    const struct process_summary *known = (const struct process_summary *)walked->data;
    for (size_t i = 0, at = 0; i < summaries->len; i++) {
        struct process_summary *process = &g_array_index(summaries, struct process_summary, i);
        while (at < walked->len && known[at].pid < process->pid)
            at++;
        if (at < walked->len && known[at].pid == process->pid &&
            known[at].stat.start_ticks == process->stat.start_ticks) {
            process->pss = known[at].pss;
            process->uss = known[at].uss;
        }
    }
}

static char *make_answer(const struct roster *roster, const GArray *summaries)
{
    OWNED(table) table = process_table_new(summaries);
    OWNED(table) trends = trends_table_new(roster->trends, roster->machine, summaries);
    GString *json = g_string_new(NULL);
    table_append_answer(json, table, trends);
    return g_string_free(json, FALSE);
}

static char *make_answer_with_pages(const struct roster *roster)
{
    g_autoptr(GArray) borrowed = g_array_new(FALSE, FALSE, sizeof(struct process_summary));
    g_array_append_vals(borrowed, roster->summaries->data, roster->summaries->len);
    take_pages_from(borrowed, roster->walked);
    return make_answer(roster, borrowed);
}

static void count_anew(struct roster *roster)
{
    int64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    survey(roster->machine, &roster->summaries, SURVEY_COUNTERS);
    for (size_t i = 0; i < roster->summaries->len; i++) {
        const struct process_summary *process =
            &g_array_index(roster->summaries, struct process_summary, i);
        roster_remember(roster, process->pid, process->stat.start_ticks);
    }
    trends_add(roster->trends, roster->summaries, roster->counting.interval);
    drop_answers(roster);
    roster->answers[false] = make_answer(roster, roster->summaries);
    set_pace(&roster->counting, clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu_time, EAGER_SURVEYS);
    __atomic_store_n(&roster->interval, roster->counting.interval, __ATOMIC_RELAXED);
}

/* What a walk costs another machine shows only in the wait for it. */
static void walk_anew(struct roster *roster)
{
    clockid_t clock = machine_host(roster->machine) ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
    int64_t before = clock_read(clock);
    survey(roster->machine, &roster->walked, SURVEY_PAGES);
    g_clear_pointer(&roster->answers[true], g_free);
    set_pace(&roster->walking, clock_read(clock) - before, 0);
}

void roster_append(struct roster *roster, bool with_pages, GString *json)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&roster->lock);
    if (is_due(&roster->counting))
        count_anew(roster);
    if (with_pages && is_due(&roster->walking))
        walk_anew(roster);
    if (with_pages && !roster->answers[true])
        roster->answers[true] = make_answer_with_pages(roster);
    g_string_append(json, roster->answers[with_pages]);
}
