#include "view/dump_summary.h"

#include "view/catalogue.h"
#include "view/sites.h"

static const struct {
    const char *metric, *meaning, *title;
} parts[DUMP_MOST_METRICS] = {
    {"live", "in use", "In use"},
    {"live_count", "blocks in use", NULL},
    {"resident", "in use and in RAM", NULL},
    {"peak", "peak", "At the peak"},
    {"allocated", "allocated in all", "Allocated in all"},
    {"allocations", "allocations", NULL},
};

struct dump_summary *dump_summary_new(const struct query *query, GError **error)
{
    OWNED(dump_summary) summary = g_new0(struct dump_summary, 1);
    summary->query = *query;
    summary->query.profile = "heap";
    summary->query.series_length = DUMP_LONGEST_SERIES;
    g_autoptr(GArray) measured = catalogue_measured_metrics(query->shown.recordings, "heap");
    for (size_t i = 0, count = 0; i < DUMP_MOST_METRICS; i++) {
        const struct metric *metric = catalogue_find_metric(measured, parts[i].metric);
        if (!metric)
            continue;
        summary->query.metric = summary->query.metric ?: parts[i].metric;
        summary->selection = summary->selection ?: selection_new(&summary->query, error);
        if (!summary->selection)
            return NULL;
        selection_add_metric(summary->selection, *metric);
        summary->meanings[count] = parts[i].meaning;
        summary->titles[count++] = parts[i].title;
    }
    summary->selection = summary->selection ?: selection_new(&summary->query, error);
    CLEARED(tree_cache) cache = {0};
    summary->sites = summary->selection ? sites_build(summary->selection, &cache, error) : NULL;
    return summary->sites ? g_steal_pointer(&summary) : NULL;
}

void dump_summary_free(struct dump_summary *summary)
{
    g_clear_pointer(&summary->sites, view_free);
    g_clear_pointer(&summary->selection, selection_free);
    g_free(summary);
}
