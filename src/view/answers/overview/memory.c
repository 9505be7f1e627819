/* The overviews of a heap, and of snapshots. */
#include "view/answers/overview/digest.h"
#include "view/catalogue.h"
#include "view/dump_summary.h"
#include "view/growth.h"
#include "view/heap_summary.h"
#include "view/overview_leaks.h"
#include "view/overview_snapshot.h"
#include "view/process_list.h"
#include "view/site_list.h"
#include "view/style.h"

enum {
    CALLERS_WIDTH = 120,
    /* Sites with less than this part of the whole are noise. */
    SMALLEST_PART = 1000,
};

static struct digest_section section_of(const char *title, const struct view *view,
                                        const struct view_metric *metric)
{
    return (struct digest_section){title,
                                   .view = "flame",
                                   .profile = view->profile,
                                   .metric = metric->name,
                                   .whole = metric->total[0],
                                   .columns = {{metric->name, metric->unit, false}}};
}

static void add_sites(struct digest *digest, const char *title, const struct view *sites,
                      size_t column, uint32_t group)
{
    const struct view_metric *metric = &sites->metrics[column];
    struct digest_section section = section_of(title, sites, metric);
    digest_begin(digest, &section);
    g_autoptr(GArray) ranked = view_rank_children(sites, group, metric->total);
    for (size_t i = 0; i < MIN(ranked->len, DIGEST_ROWS); i++) {
        uint32_t site = g_array_index(ranked, uint32_t, i);
        if (i && metric->total[site] < metric->total[0] / SMALLEST_PART)
            break;
        g_autofree char *callers = site_describe_callers(sites, site, metric, CALLERS_WIDTH);
        digest_add(digest, &(struct digest_row){.frame = view_frame_of(sites, site),
                                                .detail = callers,
                                                .values = {metric->total[site]}});
    }
}

static gboolean add_processes(struct digest *digest, const struct selection *selection,
                              const struct view *sites, GError **error)
{
    g_autoptr(GArray) processes = process_list_rank(selection, error);
    if (!processes)
        return FALSE;
    g_autofree char *remark = g_strdup_printf("the largest of %u", processes->len);
    struct digest_section section = section_of("Processes", sites, &sites->metrics[0]);
    section.remark = processes->len > DIGEST_ROWS ? remark : NULL;
    digest_begin(digest, &section);
    for (size_t i = 0; processes->len > 1 && i < MIN(processes->len, DIGEST_ROWS); i++) {
        struct process_total process = g_array_index(processes, struct process_total, i);
        g_autoptr(GString) name = process_list_describe(process.image);
        digest_add(digest, &(struct digest_row){.name = name->str,
                                                .values = {process.total},
                                                .process = process.image->pid});
    }
    return TRUE;
}

gboolean heap_digest(struct digest *digest, const struct query *query, GError **error)
{
    OWNED(heap_summary) summary = heap_summary_new(query, error);
    OWNED(leak_summary) leaks = summary ? leak_summary_new(query, error) : NULL;
    if (!leaks)
        return FALSE;
    const struct view *lost = leak_summary_sites(leaks);
    if (lost)
        digest_add_figure(digest, UNIT_BYTES, lost->metrics[0].total[0], "leaked");
    const struct view *sites = summary->sites, *mapped = summary->mmap_sites;
    bool is_open = heap_summary_is_open(summary);
    if (heap_summary_is_known(summary)) {
        digest_add_figure(digest, UNIT_BYTES, sites->metrics[SUMMARY_PEAK].total[0],
                          heap_summary_adds_peaks(summary) ? "sum of the processes' peaks"
                                                           : "peak");
        digest_add_figure(digest, UNIT_BYTES, sites->metrics[SUMMARY_LIVE].total[0],
                          is_open ? "still live" : "never freed");
        digest_add_figure(digest, UNIT_COUNT, summary->blocks,
                          is_open ? "blocks still live" : "blocks never freed");
        digest_add_figure(digest, UNIT_COUNT, sites->metrics[SUMMARY_CALLS].total[0],
                          "allocations");
        digest_add_figure(digest, UNIT_COUNT, summary->temporary, "of them temporary");
    } else {
        digest_add_remark(digest, "Heap", "it is unknown");
    }
    if (lost)
        add_sites(digest, "Leaked", lost, 0, 0);
    add_sites(digest, "At the peak", sites, SUMMARY_PEAK, 0);
    add_sites(digest, is_open ? "Still live" : "Never freed", sites, SUMMARY_LIVE, 0);
    add_sites(digest, "Most calls", sites, SUMMARY_CALLS, 0);
    add_sites(digest, "mmap, outside the heap", mapped, SUMMARY_MAPPED, 0);
    add_sites(digest, is_open ? "Still mapped" : "Never unmapped", mapped, SUMMARY_STILL_MAPPED, 0);
    digest_advise(digest);
    return add_processes(digest, summary->heap, sites, error);
}

static void add_growth(struct digest *digest, const struct view *owners)
{
    g_autoptr(GArray) ranked = growth_rank(owners);
    OWNED(growth_gains) gains = growth_gains_new(owners);
    const struct growth *growths = (const struct growth *)ranked->data;
    struct digest_section section =
        section_of(growth_title(owners, ranked), owners, &owners->metrics[SUMMARY_RSS]);
    if (!ranked->len)
        digest_add_remark(digest, section.title, "no part of it ends larger than it began");
    section.is_alarm = ranked->len && growths->shape == GROWTH_STEADY;
    section.base_snapshot = owners->snapshots[0].number;
    section.whole = 0;
    section.columns[0] = (struct digest_column){"change", UNIT_BYTES, true};
    digest_begin(digest, &section);
    for (size_t i = 0; i < MIN(ranked->len, DIGEST_ROWS); i++) {
        uint32_t node = growths[i].node, site = sites_site_of(owners, node);
        g_autofree char *group = sites_describe_group(owners, owners->nodes[site].parent);
        g_autofree char *callers =
            node == site ? site_describe_callers(owners, site, &gains->metric, CALLERS_WIDTH)
                         : site_describe_path(owners, site, node, CALLERS_WIDTH);
        digest_add(digest, &(struct digest_row){group, view_frame_of(owners, site),
                                                .detail = callers, .values = {growths[i].change},
                                                .focus = view_frame_of(owners, node)->name,
                                                .series = owners, .node = node,
                                                .pace = growth_describe_pace(growths[i]).text});
    }
}

static void add_kinds(struct digest *digest, const struct view *owners)
{
    const struct view_metric *rss = &owners->metrics[SUMMARY_RSS];
    g_autoptr(GArray) ranked = view_rank_children(owners, 0, rss->total);
    struct digest_section section = section_of("What it is made of", owners, rss);
    if (owners->snapshot_count)
        section.columns[1] = (struct digest_column){"change", UNIT_BYTES, true};
    digest_begin(digest, &section);
    for (size_t i = 0; i < ranked->len; i++) {
        uint32_t node = g_array_index(ranked, uint32_t, i);
        const char *name = view_frame_of(owners, node)->name;
        int64_t change = owners->snapshot_count ? view_series_change(owners, node) : 0;
        digest_add(digest, &(struct digest_row){.name = name,
                                                .detail = kinds[kind_find(name)].meaning,
                                                .values = {rss->total[node], change},
                                                .focus = name});
    }
    for (size_t i = 0; i < ranked->len; i++) {
        uint32_t node = g_array_index(ranked, uint32_t, i);
        uint32_t group = snapshot_owners_group(owners, node);
        if (group)
            add_sites(digest, kinds[kind_find(view_frame_of(owners, node)->name)].owners, owners,
                      SUMMARY_RSS, group);
    }
}

static void add_snapshot_figures(struct digest *digest, const struct snapshot_summary *summary)
{
    const struct view *owners = summary->owners;
    digest_add_figure(digest, UNIT_BYTES, owners->metrics[SUMMARY_RSS].total[0],
                      owners->snapshot_count ? "in RAM at the end" : "in RAM");
    int64_t change = owners->snapshot_count ? view_series_change(owners, 0) : 0;
    if (view_magnitude(change))
        digest_add_figure(digest, UNIT_BYTES, ABS(change),
                          change > 0 ? "more than at the start" : "less than at the start");
    if (owners->metrics[SUMMARY_SWAP].total[0] > 0)
        digest_add_figure(digest, UNIT_BYTES, owners->metrics[SUMMARY_SWAP].total[0], "in swap");
    if (!summary->heap.is_tracked)
        return;
    digest_add_figure(digest, UNIT_BYTES, summary->heap.live, "live on the heap");
    digest_add_figure(digest, UNIT_BYTES, summary->heap.resident, "of that in RAM");
    digest_add_figure(digest, UNIT_COUNT, summary->heap.blocks, "live blocks");
    g_autofree char *verdict = verdict_judge(owners, summary->heap);
    digest_add_remark(digest, "Verdict", verdict);
}

gboolean snapshot_digest(struct digest *digest, const struct query *query, GError **error)
{
    OWNED(snapshot_summary) summary = snapshot_summary_new(query, error);
    if (!summary)
        return FALSE;
    add_snapshot_figures(digest, summary);
    if (summary->owners->snapshot_count) {
        OWNED(leak_summary) leaks = leak_summary_new(query, error);
        if (!leaks)
            return FALSE;
        g_autoptr(GPtrArray) causes = growth_explain(summary, leaks);
        for (size_t i = 0; i < causes->len; i++)
            digest_add_remark(digest, "Growth", causes->pdata[i]);
        add_growth(digest, summary->owners);
    }
    add_kinds(digest, summary->owners);
    digest_add_remark(digest, "Note", summary->absence);
    digest_advise(digest);
    return add_processes(digest, summary->selection, summary->owners, error);
}

gboolean dump_digest(struct digest *digest, const struct query *query, GError **error)
{
    OWNED(dump_summary) summary = dump_summary_new(query, error);
    if (!summary)
        return FALSE;
    const struct view *sites = summary->sites;
    if (sites->snapshot_count)
        add_growth(digest, sites);
    for (size_t i = 0; i < DUMP_MOST_METRICS && summary->meanings[i]; i++) {
        const struct view_metric *metric = &sites->metrics[i];
        digest_add_figure(digest, metric->unit, metric->total[0], summary->meanings[i]);
        if (summary->titles[i])
            add_sites(digest, summary->titles[i], sites, i, 0);
    }
    return TRUE;
}

gboolean archive_digest(struct digest *digest, const struct query *query, GError **error)
{
    return catalogue_has_profile(query->shown.recordings, "heap")
               ? dump_digest(digest, query, error)
               : maps_digest(digest, query, error);
}
