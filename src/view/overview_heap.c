#include "view/catalogue.h"
#include "view/chart.h"
#include "view/dump_summary.h"
#include "view/heap_summary.h"
#include "view/overview.h"
#include "view/overview_leaks.h"
#include "view/overview_snapshot.h"
#include "view/process_list.h"
#include "view/site_list.h"
#include "view/style.h"

#define MOST_MARKS 10

static void print_figures(struct output *output, const struct heap_summary *summary)
{
    const struct view *sites = summary->sites;
    g_autofree char *never_freed = g_strdup_printf(
        "%s, in %s block%s", heap_summary_is_open(summary) ? "still live" : "never freed",
        style_amount(UNIT_COUNT, summary->blocks, false).text, summary->blocks == 1 ? "" : "s");
    g_autofree char *calls = g_strdup_printf(
        "allocation%s, %s temporary", sites->metrics[SUMMARY_CALLS].total[0] == 1 ? "" : "s",
        style_amount(UNIT_COUNT, summary->temporary, false).text);
    style_figure(output, style_total(sites, SUMMARY_PEAK).text,
                 heap_summary_adds_peaks(summary) ? "peak, as the sum of each process's own peak"
                                                  : "peak");
    style_figure(output, style_total(sites, SUMMARY_LIVE).text, never_freed);
    style_figure(output, style_total(sites, SUMMARY_CALLS).text, calls);
}

static void print_sites(struct output *output, const struct heap_summary *summary, GPtrArray *shown)
{
    site_list_print(output, summary->sites, (struct site_list){"At the peak", SUMMARY_PEAK, 5},
                    shown);
    const char *live = heap_summary_is_open(summary) ? "Still live" : "Never freed";
    site_list_print(output, summary->sites, (struct site_list){live, SUMMARY_LIVE, 3}, shown);
    site_list_print(output, summary->sites, (struct site_list){"Most calls", SUMMARY_CALLS, 3},
                    shown);
    g_autofree char *title =
        g_strdup_printf("mmap, outside the heap: %s in all, %s never unmapped",
                        style_total(summary->mmap_sites, SUMMARY_MAPPED).text,
                        style_total(summary->mmap_sites, SUMMARY_STILL_MAPPED).text);
    site_list_print(output, summary->mmap_sites, (struct site_list){title, SUMMARY_MAPPED, 1},
                    shown);
}

static void print_pools(struct output *output, const struct view *sites, GPtrArray *shown)
{
    g_autofree char *title = g_strdup_printf(
        "Pools, within the above: %s at their peak, %s never freed",
        style_total(sites, SUMMARY_PEAK).text, style_total(sites, SUMMARY_LIVE).text);
    site_list_print(output, sites, (struct site_list){title, SUMMARY_PEAK, 3}, shown);
}

static void print_marks(struct output *output, const struct recording *recording)
{
    style_title(output, "Marks, for --snapshot N and --base @N");
    size_t count = MIN(recording->snapshots->len - 1, output_limit(output, MOST_MARKS));
    for (size_t i = 1; i <= count; i++) {
        const struct snapshot *mark = &g_array_index(recording->snapshots, struct snapshot, i);
        g_autofree char *number = g_strdup_printf("%zu", i + 1);
        g_autofree char *text = g_strdup_printf("%s, at %s", mark->label ?: "",
                                                unit_format(UNIT_NANOSECONDS, mark->time).text);
        style_figure(output, number, text);
    }
    if (count + 1 < recording->snapshots->len)
        style_figure(output, "", "and more, which --limit 0 lists");
}

gboolean heap_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(heap_summary) summary = heap_summary_new(query, error);
    if (!summary)
        return FALSE;
    const GPtrArray *recordings = query->shown.recordings;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    OWNED(leak_summary) leaks = leak_summary_new(query, error);
    if (!leaks)
        return FALSE;
    leaks_print(output, leaks, shown);
    if (heap_summary_is_known(summary))
        print_figures(output, summary);
    else
        style_print(output, STYLE_PLAIN, "Its heap is unknown.\n");
    if (recordings->len == 1 &&
        !chart_timeline(output, recordings->pdata[0], "heap", metric_find("live"), error))
        return FALSE;
    print_sites(output, summary, shown);
    if (summary->pool_sites)
        print_pools(output, summary->pool_sites, shown);
    if (recordings->len == 1 && recording_has_marks(recordings->pdata[0]))
        print_marks(output, recordings->pdata[0]);
    chart_sizes(output, summary->sizes);
    if (!process_list_print(output, summary->heap, summary->sites->metrics[SUMMARY_PEAK].total[0],
                            error))
        return FALSE;
    g_string_append_c(output->text, '\n');
    style_notes(output, summary->sites->notes, true);
    site_list_advise(output, shown);
    return TRUE;
}

static gboolean print_dump_course(struct output *output, const struct recording *recording,
                                  const struct view *sites, GError **error)
{
    int64_t totals[DUMP_LONGEST_SERIES];
    if (recording->timelines->len)
        return chart_timeline(output, recording, "heap", metric_find("live"), error);
    for (size_t i = 0; i < sites->snapshot_count; i++)
        totals[i] = view_series(sites, i)->total[0];
    chart_series(output, sites->snapshots, totals, sites->snapshot_count,
                 metric_find(sites->metrics[0].name));
    return TRUE;
}

gboolean dump_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(dump_summary) summary = dump_summary_new(query, error);
    if (!summary)
        return FALSE;
    const struct view *sites = summary->sites;
    const struct recording *first = query->shown.recordings->pdata[0];
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    if (sites->snapshot_count)
        style_print(output, STYLE_PLAIN, "The heap at the last of %u snapshots\n",
                    first->snapshots->len);
    for (size_t i = 0; i < DUMP_MOST_METRICS && summary->meanings[i]; i++)
        style_figure(output, style_total(sites, i).text, summary->meanings[i]);
    if (sites->snapshot_count && !print_dump_course(output, first, sites, error))
        return FALSE;
    if (sites->snapshot_count)
        growth_print(output, sites, NULL, shown);
    for (size_t i = 0; i < DUMP_MOST_METRICS; i++)
        if (summary->titles[i])
            site_list_print(output, sites, (struct site_list){summary->titles[i], i, 5}, shown);
    g_string_append_c(output->text, '\n');
    style_notes(output, sites->notes, true);
    return TRUE;
}

gboolean archive_overview_write(const struct query *query, struct output *output, GError **error)
{
    return catalogue_has_profile(query->shown.recordings, "heap")
               ? dump_overview_write(query, output, error)
               : maps_overview_write(query, output, error);
}
