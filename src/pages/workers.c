#include "pages/workers.h"

#include "machine/survey.h"
#include "profile/metric.h"

#define FEWEST_WORKERS 2

static const struct process_summary *summary_at(const GArray *summaries, size_t index)
{
    return &g_array_index(summaries, struct process_summary, index);
}

/* An exec would have moved the stack or the code. */
static bool is_fork_of(const struct process_stat *child, const struct process_stat *parent)
{
    return child->stack_start && child->stack_start == parent->stack_start &&
           child->code_start == parent->code_start;
}

static GArray *list_forks(struct machine *machine, const GArray *pids)
{
    g_autoptr(GArray) all = processes_survey(machine, pids, SURVEY_COUNTERS);
    g_autoptr(GHashTable) stats = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < all->len; i++)
        g_hash_table_insert(stats, GINT_TO_POINTER(summary_at(all, i)->pid),
                            (void *)&summary_at(all, i)->stat);
    GArray *forks = g_array_new(FALSE, FALSE, sizeof(int));
    for (size_t i = 0; i < all->len; i++) {
        const struct process_summary *child = summary_at(all, i);
        const struct process_stat *parent =
            g_hash_table_lookup(stats, GINT_TO_POINTER(child->stat.parent_pid));
        if (parent && is_fork_of(&child->stat, parent))
            g_array_append_val(forks, child->pid);
    }
    return forks;
}

static int compare_forks(const void *left, const void *right)
{
    const struct process_summary *a = left, *b = right;
    return a->stat.parent_pid - b->stat.parent_pid ?: (a->uss > b->uss) - (a->uss < b->uss);
}

GArray *workers_find(struct machine *machine, const GArray *pids)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct workers));
    g_autoptr(GArray) fork_pids = pids->len > FEWEST_WORKERS ? list_forks(machine, pids) : NULL;
    if (!fork_pids || fork_pids->len < FEWEST_WORKERS)
        return found;
    g_autoptr(GArray) forks = processes_survey(machine, fork_pids, SURVEY_PAGES);
    for (guint i = forks->len; i-- > 0;)
        if (summary_at(forks, i)->uss <= 0 || summary_at(forks, i)->page_tables < 0)
            g_array_remove_index_fast(forks, i);
    g_array_sort(forks, compare_forks);
    for (size_t first = 0, end = 0; first < forks->len; first = end) {
        int parent = summary_at(forks, first)->stat.parent_pid;
        while (end < forks->len && summary_at(forks, end)->stat.parent_pid == parent)
            end++;
        const struct process_summary *typical = summary_at(forks, (first + end) / 2);
        struct workers workers = {.parent_pid = parent,
                                  .count = end - first,
                                  .typical_pid = typical->pid,
                                  .uss = typical->uss,
                                  .least_uss = summary_at(forks, first)->uss,
                                  .most_uss = summary_at(forks, end - 1)->uss,
                                  .page_tables = typical->page_tables,
                                  .copied = METRIC_UNKNOWN};
        if (workers.count >= FEWEST_WORKERS)
            g_array_append_val(found, workers);
    }
    return found;
}

void workers_add_note(const struct workers *workers, struct recording *recording)
{
    int64_t copied = MIN(workers->copied, workers->uss);
    g_autofree char *parts =
        workers->copied == METRIC_UNKNOWN
            ? g_strdup("")
            : g_strdup_printf(" (%s copied, %s new)", unit_format(UNIT_BYTES, copied).text,
                              unit_format(UNIT_BYTES, workers->uss - copied).text);
    recording_add_note(
        recording, NOTE_HINT, NO_IMAGE,
        "one more worker would cost about %s: of the %zu that pid %d forked, the typical one "
        "(pid %d) has %s to itself%s and %s of page tables. The others have from %s to %s",
        unit_format(UNIT_BYTES, metric_add(workers->uss, workers->page_tables)).text,
        workers->count, workers->parent_pid, workers->typical_pid,
        unit_format(UNIT_BYTES, workers->uss).text, parts,
        unit_format(UNIT_BYTES, workers->page_tables).text,
        unit_format(UNIT_BYTES, workers->least_uss).text,
        unit_format(UNIT_BYTES, workers->most_uss).text);
}
